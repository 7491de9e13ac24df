{{- $image := .Values.image }}
{{- $repository := required "set image.repository to your build of celpack's Containerfile" $image.repository }}
{{- $mounted := include "celpack.mounted" . | mustFromJson }}
{{- $selector := include "celpack.selector" . | fromYaml }}
{{- $checksum := include (print .Template.BasePath "/config.yaml") . | sha256sum -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: celpack
  {{- include "celpack.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  # A new Pod is ready only once its packs have loaded, so a bad pack leaves the old Pod at work.
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (dict) $selector .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        {{- merge (dict "checksum/config" $checksum) .Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      serviceAccountName: celpack
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      {{- range $key, $value := pick .Values "imagePullSecrets" "nodeSelector" "priorityClassName" "tolerations" }}
      {{- if $value }}
      {{ $key }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      affinity:
        {{- with .Values.affinity }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector: {matchLabels: {{ toJson $selector }}}
        {{- end }}
      containers:
        - name: celpack
          {{- if $image.digest }}
          image: {{ print $repository "@" $image.digest | quote }}
          {{- else }}
          image: {{ print $repository ":" ($image.tag | default .Chart.AppVersion) | quote }}
          {{- end }}
          imagePullPolicy: {{ $image.pullPolicy }}
          args:
            - run
            - --config=/etc/celpack/celpack.yaml
            - --namespace={{ .Release.Namespace }}
            - --listen=:8080
            {{- if not .Values.policyReports }}
            - --no-policy-reports
            {{- end }}
            {{- if include "celpack.acts" . }}
            - --acting-account={{ .Release.Namespace }}:celpack-actor
            {{- end }}
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_UID, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}
            {{- if .Values.pullSecret }}
            - {name: DOCKER_CONFIG, value: /etc/docker}
            {{- end }}
            {{- range .Values.env }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: http, containerPort: 8080}
          # It answers once the first pulls have ended and the packs are compiled.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/celpack, readOnly: true}
            - {name: cache, mountPath: /var/cache/celpack}
            {{- if .Values.pullSecret }}
            - {name: pull-secret, mountPath: /etc/docker, readOnly: true}
            {{- end }}
            {{- range $mounted }}
            - name: {{ include "celpack.volume" . }}
              mountPath: /packs/{{ include "celpack.volume" . }}
              readOnly: true
            {{- end }}
            {{- range .Values.volumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - {name: config, configMap: {name: celpack-config}}
        - {name: cache, emptyDir: {}}
        {{- with .Values.pullSecret }}
        - name: pull-secret
          secret:
            secretName: {{ quote . }}
            items: [{key: .dockerconfigjson, path: config.json}]
        {{- end }}
        {{- range $mounted }}
        - name: {{ include "celpack.volume" . }}
          image: {reference: {{ quote .image }}}
        {{- end }}
        {{- range .Values.volumes }}
        - {{ toJson . }}
        {{- end }}
