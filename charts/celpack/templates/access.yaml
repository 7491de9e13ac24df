{{- $access := .Values.access }}

{{- if $access.manifests }}
  {{- $config := .Values.config }}
  {{- $now := dict
    "namespace" .Release.Namespace
    "appVersion" .Chart.AppVersion
    "config.packs" $config.packs
    "config.exclude" $config.exclude
    "config.genericGroups" $config.genericGroups
    "config.execution.exemptPaths" ($config.execution | default dict).exemptPaths
  }}
  {{- range $key, $then := mustFromJson $access.madeFor }}
    {{- if ne (toJson $then) (toJson (index $now $key)) }}
      {{- fail (printf "the roles and policies are out of date, since %s has changed: %s" $key (include "celpack.remedy" $)) }}
    {{- end }}
  {{- end }}

{{- else if .Values.rbac.create }}
  {{- range .Values.config.packs }}
    {{- if or .actions (without (.grants | default list) "otherNamespaces") }}
      {{- fail (printf "the grants under config.packs need roles and policies: %s" (include "celpack.remedy" $)) }}
    {{- end }}
  {{- end }}
  {{- /* The default was printed for a stand-in namespace. A role is named by a hash of its account. */}}
  {{- $access = (.Files.Get "files/default-access.yaml" | fromYaml).access
    | toJson
    | replace "release-namespace" .Release.Namespace
    | replace (sha256sum "release-namespace:celpack" | trunc 16) (print .Release.Namespace ":celpack" | sha256sum | trunc 16)
    | mustFromJson
  }}
{{- end }}

{{- if .Values.rbac.create }}
{{- range $access.manifests }}
---
{{ toYaml . }}
{{- end }}
{{- end }}
