{{- $host := include "hub.publicHost" . }}
{{- with .Values.ingress }}
{{- if .enabled }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: transship-hub
  {{- include "hub.metadata" $ | nindent 2 }}
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - hosts: [{{ quote $host }}]
      {{- with include "hub.tlsSecret" $ }}
      secretName: {{ quote . }}
      {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ ternary "transship-hub-agents" "transship-hub" .agentsOnly }}
                port: {name: {{ ternary "agents" "api" .agentsOnly }}}
{{- end }}
{{- end }}
{{- with .Values.httpRoute }}
{{- if .enabled }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: transship-hub
  {{- include "hub.metadata" $ | nindent 2 }}
spec:
  parentRefs: {{ toJson .parentRefs }}
  hostnames: [{{ quote $host }}]
  rules:
    - backendRefs:
        - name: {{ ternary "transship-hub-agents" "transship-hub" .agentsOnly }}
          port: {{ ternary $.Values.agentService.port $.Values.service.port .agentsOnly }}
      {{- with .timeout }}
      timeouts: {request: {{ quote . }}}
      {{- end }}
{{- end }}
{{- end }}
