apiVersion: v1
kind: ServiceAccount
metadata:
  name: celpack
  {{- include "celpack.metadata" . | nindent 2 }}
{{- if include "celpack.acts" . }}
---
# No Pod runs as this account. celpack impersonates it to make a change.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: celpack-actor
  {{- include "celpack.metadata" . | nindent 2 }}
automountServiceAccountToken: false
{{- end }}
