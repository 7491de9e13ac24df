apiVersion: v1
kind: ConfigMap
metadata:
  name: celpack-config
  {{- include "celpack.metadata" . | nindent 2 }}
data:
  celpack.yaml: |
    {{- include "celpack.config" . | nindent 4 }}
  {{- range $name, $text := .Values.files }}
  {{ toJson $name }}: {{ toJson $text }}
  {{- end }}
