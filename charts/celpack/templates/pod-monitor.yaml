{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: celpack
  {{- include "celpack.metadata" . | fromYaml | merge (dict "labels" (deepCopy .Values.podMonitor.labels)) | toYaml | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "celpack.selector" . | nindent 6 }}
  podMetricsEndpoints:
    # The label `namespace` is to be that of a finding, and not celpack's own.
    - {port: http, honorLabels: true}
{{- end }}
