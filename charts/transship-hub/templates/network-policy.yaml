{{- with .Values.networkPolicy }}
{{- if .enabled }}
{{- $replicas := list (dict "podSelector" (dict "matchLabels" (include "hub.selector" $ | fromYaml))) }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: transship-hub
  {{- include "hub.metadata" $ | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "hub.selector" $ | nindent 6 }}
  policyTypes: [Ingress{{ if .egress }}, Egress{{ end }}]
  ingress:
    - ports: [{port: api}]
      {{- with .apiFrom }}
      from: {{ toJson . }}
      {{- end }}
    {{- if $.Values.agentService.enabled }}
    - ports: [{port: agents}]
      {{- with .agentsFrom }}
      from: {{ toJson . }}
      {{- end }}
    {{- end }}
    - ports: [{port: peers}]
      from: {{ toJson $replicas }}
    {{- if and $.Values.metrics.enabled .metricsFrom }}
    - ports: [{port: metrics}]
      from: {{ toJson .metricsFrom }}
    {{- end }}
  {{- with .egress }}
  egress: {{ append . (dict "to" $replicas "ports" (list (dict "port" "peers"))) | toJson }}
  {{- end }}
{{- end }}
{{- end }}
