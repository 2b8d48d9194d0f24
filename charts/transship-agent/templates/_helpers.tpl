{{- define "agent.selector" -}}
app.kubernetes.io/name: transship-agent
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "agent.labels" -}}
{{ include "agent.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/part-of: transship
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The namespace and the labels of an object. More labels may follow. */}}
{{- define "agent.metadata" -}}
namespace: {{ .Release.Namespace | quote }}
labels: {{- include "agent.labels" . | nindent 2 }}
{{- end }}

{{- define "agent.subjects" -}}
subjects:
  - kind: ServiceAccount
    name: transship-agent
    namespace: {{ .Release.Namespace | quote }}
{{- end }}

{{/* Where and as whom the pod runs. */}}
{{- define "agent.pod" -}}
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

{{- define "agent.container" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
resources: {{- toYaml .Values.resources | nindent 2 }}
{{- end }}

{{- define "agent.moverImage" -}}
{{- $repository := printf "%stransship-mover" (regexFind "^.*/" .Values.image.repository) -}}
{{ .Values.mover.image | default (printf "%s:%s" $repository (.Values.image.tag | default .Chart.AppVersion)) }}
{{- end }}

{{/* The name of objects outside the release's namespace. It differs for each agent in a cluster. */}}
{{- define "agent.name" -}}
transship-agent-{{ .Release.Namespace }}
{{- end }}

{{- define "agent.ca" -}}
{{ .Values.hub.ca | default (b64dec .Values.hub.caBase64) }}
{{- end }}

{{/* What is never opened, as a JSON list. */}}
{{- define "agent.closed" -}}
{{ list "kube-system" "kube-public" "kube-node-lease" .Release.Namespace | sortAlpha | toJson }}
{{- end }}
