{{- if include "hub.helmMakesCa" . }}
{{- $days := 3650 }}
{{- $ca := dict }}
{{- $storedCa := (lookup "v1" "Secret" .Release.Namespace "transship-hub-ca").data }}
{{- if $storedCa }}
{{- $ca = buildCustomCert (get $storedCa "tls.crt") (get $storedCa "tls.key") }}
{{- else }}
{{- $ca = genCA "Transship hub CA" $days }}
{{- end }}

{{- /* The certificate is issued again only when its names or its CA change. */}}
{{- $hosts := include "hub.hosts" . }}
{{- $stored := lookup "v1" "Secret" .Release.Namespace "transship-hub-tls" }}
{{- $data := $stored.data }}
{{- $sameHosts := eq (dig "metadata" "annotations" "transship.dev/hosts" "" $stored) $hosts }}
{{- if not (and $sameHosts (eq (dig "data" "ca.crt" "" $stored) (b64enc $ca.Cert))) }}
{{- $addresses := list }}
{{- $names := list }}
{{- range splitList "," $hosts }}
{{- if regexMatch "^[0-9.]+$|:" . }}{{ $addresses = append $addresses . }}{{ else }}{{ $names = append $names . }}{{ end }}
{{- end }}
{{- $issued := genSignedCertWithKey "transship-hub" $addresses $names $days $ca (genPrivateKey "ecdsa") }}
{{- $data = dict "tls.crt" (b64enc $issued.Cert) "tls.key" (b64enc $issued.Key) "ca.crt" (b64enc $ca.Cert) }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  name: transship-hub-ca
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "hub.labels" . | nindent 4 }}
  annotations:
    # Every agent trusts this CA, so it outlives the release.
    helm.sh/resource-policy: keep
type: kubernetes.io/tls
data:
  tls.crt: {{ b64enc $ca.Cert }}
  tls.key: {{ b64enc $ca.Key }}
---
apiVersion: v1
kind: Secret
metadata:
  name: transship-hub-tls
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "hub.labels" . | nindent 4 }}
  annotations:
    transship.dev/hosts: {{ $hosts | quote }}
type: kubernetes.io/tls
data: {{- toYaml $data | nindent 2 }}
{{- if .Values.webhook.enabled }}
---
{{ include "hub.webhook" (dict "root" . "ca" (.Values.webhook.ca | default $ca.Cert)) }}
{{- end }}
{{- end }}
