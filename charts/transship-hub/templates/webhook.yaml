{{- /* With Helm's own certificate, tls.yaml renders the webhook: only there is a new CA known. */}}
{{- $webhook := .Values.webhook }}
{{- if and $webhook.enabled (not .Values.tls.plainHttp) (not (include "hub.helmMakesCa" .)) }}
{{- if or $webhook.url $webhook.ca (include "hub.certManagerMakesCa" .) }}
{{ include "hub.webhook" (dict "root" . "ca" $webhook.ca) }}
{{- end }}
{{- end }}
