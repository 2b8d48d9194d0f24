{{- $services := list (dict "name" "transship-hub" "port" "api" "values" .Values.service) }}
{{- if .Values.agentService.enabled }}
{{- $services = append $services (dict "name" "transship-hub-agents" "port" "agents" "values" .Values.agentService) }}
{{- end }}
{{- range $services }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "hub.labels" $ | nindent 4 }}
  {{- with .values.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .values.type }}
  selector: {{- include "hub.selector" $ | nindent 4 }}
  ports:
    - name: {{ .port }}
      port: {{ .values.port }}
      targetPort: {{ .port }}
      appProtocol: {{ ternary "http" "https" $.Values.tls.plainHttp }}
      {{- with .values.nodePort }}
      nodePort: {{ . }}
      {{- end }}
{{- end }}
