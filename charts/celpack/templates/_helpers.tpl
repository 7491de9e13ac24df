{{/* Names are fixed, since a namespace holds the state of one supervisor. */}}
{{- define "celpack.metadata" -}}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "celpack.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "celpack.selector" -}}
app.kubernetes.io/name: celpack
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Empty unless an action is granted. */}}
{{- define "celpack.acts" -}}
{{ range .Values.config.packs }}{{ if .actions }}true{{ end }}{{ end }}
{{- end }}

{{/* What an admin does when the roles or the policies are out of date. */}}
{{- define "celpack.remedy" -}}
run `celpack rbac --values values.yaml --namespace {{ .Release.Namespace }} > access.yaml`, and give Helm both files
{{- end }}

{{/*
The name of the volume for an image, and of its folder. A Pod that is being replaced sees the new
config too. It then finds no such folder, and so keeps the findings of the pack that it has.
*/}}
{{- define "celpack.volume" -}}
pack-{{ sha256sum .image | trunc 16 }}
{{- end }}

{{/* The entries of `config.packs` that `imageVolumes` names, as JSON, by name. */}}
{{- define "celpack.mounted" -}}
{{- $mounted := dict }}
{{- range $name := .Values.imageVolumes }}
  {{- range $.Values.config.packs }}
    {{- if and .image (eq $name (.name | default "")) }}{{ $_ := set $mounted $name . }}{{ end }}
  {{- end }}
  {{- if not (hasKey $mounted $name) }}
    {{- fail (printf "imageVolumes: no entry of config.packs has an image and the name %q" $name) }}
  {{- end }}
{{- end }}
{{- toJson $mounted }}
{{- end }}

{{/* The config as the Pod reads it, in which each mounted image has become a volume. */}}
{{- define "celpack.config" -}}
{{- $packs := list }}
{{- range .Values.config.packs }}
  {{- $pack := . }}
  {{- if and .image (has .name $.Values.imageVolumes) }}
    {{- $pack = omit . "image" "signatureRepository" }}
    {{- $_ := set $pack "volume" (print "/packs/" (include "celpack.volume" .)) }}
    {{- with get ($.Values.access.contentDigests | default dict) .name }}
      {{- $_ := set $pack "contentDigest" . }}
    {{- end }}
  {{- end }}
  {{- $packs = append $packs $pack }}
{{- end }}
{{- $config := omit .Values.config "packs" }}
{{- $_ := set $config "packs" $packs -}}
apiVersion: celpack.dev/v1
kind: Config
cache: /var/cache/celpack
{{ toYaml $config }}
{{- end }}
