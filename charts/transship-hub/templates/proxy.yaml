{{- with .Values.proxy.url }}
apiVersion: v1
kind: Secret
metadata:
  name: transship-hub-proxy
  {{- include "hub.metadata" $ | nindent 2 }}
data:
  # A proxy's URL may hold a password.
  url: {{ b64enc . | quote }}
{{- end }}
