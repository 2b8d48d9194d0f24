{{- define "hub.selector" -}}
app.kubernetes.io/name: transship-hub
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "hub.labels" -}}
{{ include "hub.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/part-of: transship
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The namespace and the labels of an object. More labels may follow. */}}
{{- define "hub.metadata" -}}
namespace: {{ .Release.Namespace | quote }}
labels: {{- include "hub.labels" . | nindent 2 }}
{{- end }}

{{- define "hub.subjects" -}}
subjects:
  - kind: ServiceAccount
    name: transship-hub
    namespace: {{ .Release.Namespace | quote }}
{{- end }}

{{/* Where and as whom the pod runs. */}}
{{- define "hub.pod" -}}
serviceAccountName: transship-hub
# Kubernetes would otherwise set TRANSSHIP_* variables for Services, and those are read as flags.
enableServiceLinks: false
securityContext: {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- with pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- range $field, $value := . }}
{{- if $value }}
{{ $field }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{- define "hub.container" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
resources: {{- toYaml .Values.resources | nindent 2 }}
{{- end }}

{{/* An address as it is written before a port. */}}
{{- define "hub.address" -}}
{{ ternary (printf "[%s]" .v6) .v4 (eq .family "IPv6") }}
{{- end }}

{{/* The names in the generated certificate, joined by commas. */}}
{{- define "hub.hosts" -}}
{{- $hosts := concat (list "localhost" "127.0.0.1") .Values.tls.hosts }}
{{- range list "transship-hub" "transship-hub-agents" }}
{{- $hosts = concat $hosts (list . (printf "%s.%s" . $.Release.Namespace) (printf "%s.%s.svc" . $.Release.Namespace)) }}
{{- end }}
{{- with .Values.publicUrl }}
{{- $hosts = append $hosts (urlParse .).hostname }}
{{- end }}
{{- $hosts | uniq | sortAlpha | join "," }}
{{- end }}
