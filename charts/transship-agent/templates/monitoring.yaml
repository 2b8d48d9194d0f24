{{- $metrics := .Values.metrics }}
{{- $labels := merge (include "agent.labels" . | fromYaml) $metrics.labels }}
{{- if $metrics.serviceMonitor }}
# A Service of its own, so that no load balancer exposes the metrics.
apiVersion: v1
kind: Service
metadata:
  name: transship-agent-metrics
  {{- include "agent.metadata" . | nindent 2 }}
    app.kubernetes.io/component: metrics
spec:
  clusterIP: None
  selector: {{- include "agent.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8081, targetPort: probes}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: transship-agent
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "agent.selector" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - {port: metrics, path: /metrics}
{{- end }}
{{- if $metrics.prometheusRule }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: transship-agent
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- toYaml $labels | nindent 4 }}
spec: {{- .Files.Get "generated/alerts.yaml" | fromYaml | toYaml | nindent 2 }}
{{- end }}
