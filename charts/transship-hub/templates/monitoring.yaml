{{- $metrics := .Values.metrics }}
{{- $labels := merge (include "hub.labels" . | fromYaml) $metrics.labels }}
{{- if $metrics.serviceMonitor }}
# A Service of its own, so that no load balancer exposes the metrics.
apiVersion: v1
kind: Service
metadata:
  name: transship-hub-metrics
  {{- include "hub.metadata" . | nindent 2 }}
    app.kubernetes.io/component: metrics
spec:
  clusterIP: None
  selector: {{- include "hub.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 9090, targetPort: metrics}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: transship-hub
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "hub.selector" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - {port: metrics, path: /metrics, honorLabels: true}
{{- end }}
{{- if $metrics.prometheusRule }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: transship-hub
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  groups:
    {{- range (.Files.Get "files/alerts.yaml" | fromYaml).groups }}
    {{- if ne .name "transship-agent" }}
    {{- list . | toYaml | nindent 4 }}
    {{- end }}
    {{- end }}
{{- end }}
{{- if $metrics.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: transship-dashboard
  {{- include "hub.metadata" . | nindent 2 }}
    grafana_dashboard: "1"
data:
  transship.json: |{{ .Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}
