{{/* Not empty when Helm itself makes the CA and the certificate. */}}
{{- define "hub.helmMakesCa" -}}
{{- if not (or .Values.tls.plainHttp .Values.tls.existingSecret .Values.tls.certManager.enabled) }}true{{ end }}
{{- end }}

{{/* Not empty when cert-manager makes a CA for the hub alone. */}}
{{- define "hub.certManagerMakesCa" -}}
{{- if and .Values.tls.certManager.enabled (not .Values.tls.certManager.issuerRef) }}true{{ end }}
{{- end }}

{{/* The Secret with the certificate, if there is one. */}}
{{- define "hub.tlsSecret" -}}
{{- if include "hub.helmMakesCa" . }}transship-hub-tls
{{- else if .Values.tls.certManager.enabled }}transship-hub-certificate
{{- else }}{{ .Values.tls.existingSecret }}
{{- end }}
{{- end }}

{{/* The key in that Secret with the CA that `transship join` hands out, if any. */}}
{{- define "hub.caKey" -}}
{{- if or (include "hub.helmMakesCa" .) (include "hub.certManagerMakesCa" .) }}ca.crt
{{- else if include "hub.tlsSecret" . }}{{ .Values.tls.caKey }}
{{- end }}
{{- end }}

{{- define "hub.publicHost" -}}
{{ (urlParse .Values.publicUrl).hostname }}
{{- end }}

{{/* The names that cert-manager is asked for, joined by commas. Another's issuer may sign no internal name. */}}
{{- define "hub.certifiedHosts" -}}
{{- if .Values.tls.certManager.issuerRef }}
{{- append .Values.tls.hosts (include "hub.publicHost" .) | compact | uniq | sortAlpha | join "," }}
{{- else }}
{{- include "hub.hosts" . }}
{{- end }}
{{- end }}
