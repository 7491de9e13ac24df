{{- if .Values.alerts.enabled }}
{{- $selector := .Values.alerts.selector | default (printf `job="%s/celpack"` .Release.Namespace) }}
{{- if not (or .Values.alerts.selector .Values.podMonitor.enabled) }}
  {{- fail "the alerts need podMonitor.enabled, or an alerts.selector that picks celpack's series" }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: celpack
  {{- include "celpack.metadata" . | fromYaml | merge (dict "labels" (deepCopy .Values.alerts.labels)) | toYaml | nindent 2 }}
spec:
  groups:
    {{- range (.Files.Get "files/alerts.yaml" | fromYaml).groups }}
    {{- if or (ne .name "celpack-actions") (include "celpack.acts" $) }}
    - name: {{ .name }}
      rules:
        {{- range .rules }}{{ $_ := set . "expr" (replace `job="celpack"` $selector .expr) }}{{ end }}
        {{- toYaml .rules | nindent 8 }}
    {{- end }}
    {{- end }}
{{- end }}
