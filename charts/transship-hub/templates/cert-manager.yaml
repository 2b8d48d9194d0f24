{{- if include "hub.certManagerMakesCa" . }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: transship-hub-self-signed
  {{- include "hub.metadata" . | nindent 2 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: transship-hub-ca
  {{- include "hub.metadata" . | nindent 2 }}
spec:
  isCA: true
  commonName: Transship hub CA
  secretName: transship-hub-issuer
  duration: 87600h
  # Every agent trusts this key.
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: transship-hub-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: transship-hub
  {{- include "hub.metadata" . | nindent 2 }}
spec:
  ca: {secretName: transship-hub-issuer}
{{- end }}
{{- if .Values.tls.certManager.enabled }}
{{- $addresses := list }}
{{- $names := list }}
{{- range include "hub.certifiedHosts" . | splitList "," }}
{{- if regexMatch "^[0-9.]+$|:" . }}{{ $addresses = append $addresses . }}{{ else }}{{ $names = append $names . }}{{ end }}
{{- end }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: transship-hub
  {{- include "hub.metadata" . | nindent 2 }}
spec:
  secretName: {{ include "hub.tlsSecret" . }}
  {{- with $names }}
  dnsNames: {{ toJson . }}
  {{- end }}
  {{- with $addresses }}
  ipAddresses: {{ toJson . }}
  {{- end }}
  issuerRef: {{ .Values.tls.certManager.issuerRef | default (dict "kind" "Issuer" "name" "transship-hub") | toJson }}
{{- end }}
