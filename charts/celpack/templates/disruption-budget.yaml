{{- if gt (int .Values.replicas) 1 }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: celpack
  {{- include "celpack.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  # A pack that does not load must not hold up the draining of a node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "celpack.selector" . | nindent 6 }}
{{- end }}
