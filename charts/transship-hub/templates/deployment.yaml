{{- $tls := .Values.tls }}
{{- $any := include "hub.address" (dict "family" .Values.ipFamily "v4" "0.0.0.0" "v6" "::") }}
{{- $own := include "hub.address" (dict "family" .Values.ipFamily "v4" "$(POD_IP)" "v6" "$(POD_IP)") }}
{{- $scheme := ternary "HTTP" "HTTPS" $tls.plainHttp }}
{{- $caKey := include "hub.caKey" . }}
{{- $mountsTls := or (not $tls.plainHttp) $caKey }}
{{- $oidc := .Values.oidc }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: transship-hub
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "hub.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "hub.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "hub.labels" . | nindent 8 }}
      annotations:
        checksum/hosts: {{ include "hub.hosts" . | sha256sum }}
        {{- with .Values.proxy.url }}
        checksum/proxy: {{ sha256sum . }}
        {{- end }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      {{- include "hub.pod" . | nindent 6 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "hub.selector" . | nindent 14 }}
      containers:
        - name: hub
          {{- include "hub.container" . | nindent 10 }}
          args:
            - --namespace={{ .Release.Namespace }}
            - --listen={{ $any }}:8443
            - --peer-listen={{ $own }}:8445
            {{- if .Values.agentService.enabled }}
            - --agent-listen={{ $any }}:8444
            {{- end }}
            {{- if .Values.metrics.enabled }}
            - --metrics-listen={{ $any }}:9090
            {{- end }}
            {{- with .Values.clusterProfiles.namespace }}
            - --cluster-profiles={{ . }}
            {{- end }}
            {{- if $tls.plainHttp }}
            - --plain-http
            {{- else }}
            - --tls-cert=/etc/transship/tls/tls.crt
            - --tls-key=/etc/transship/tls/tls.key
            {{- end }}
            {{- with $caKey }}
            - {{ printf "--ca-file=/etc/transship/tls/%s" . | quote }}
            {{- end }}
            {{- with .Values.publicUrl }}
            - {{ printf "--public-url=%s" . | quote }}
            {{- end }}
            {{- if .Values.observe }}
            - --observe
            {{- end }}
            - --max-moves={{ int .Values.maxMoves }}
            - --silent-after={{ .Values.silentAfter }}
            - --rate-limit={{ int .Values.rateLimit }}
            - --audit-keep={{ .Values.audit.keep }}
            {{- with .Values.audit.collector }}
            - {{ printf "--audit-collector=%s" . | quote }}
            {{- end }}
            {{- with .Values.priceRefresh.sources }}
            - {{ printf "--price-sources=%s" (join "," .) | quote }}
            {{- end }}
            {{- if .Values.priceRefresh.keySecret }}
            - --price-keys=/etc/transship/price-keys
            {{- end }}
            {{- if $oidc.issuer }}
            - {{ printf "--oidc-issuer=%s" $oidc.issuer | quote }}
            - {{ printf "--oidc-client-id=%s" $oidc.clientId | quote }}
            - {{ printf "--oidc-scopes=%s" (join "," $oidc.scopes) | quote }}
            {{- if $oidc.clientSecretName }}
            - --oidc-client-secret-file=/etc/transship/oidc/client-secret
            {{- end }}
            {{- if $oidc.caSecretName }}
            - --oidc-ca-file=/etc/transship/oidc-ca/ca.crt
            {{- end }}
            {{- end }}
            - --log-format={{ .Values.log.format }}
            - --log-level={{ .Values.log.level }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            {{- if .Values.proxy.url }}
            - name: HTTPS_PROXY
              valueFrom:
                secretKeyRef: {name: transship-hub-proxy, key: url}
            - name: NO_PROXY
              value: {{ append .Values.proxy.noProxy "$(KUBERNETES_SERVICE_HOST)" | join "," | quote }}
            {{- end }}
            {{- with .Values.extraEnv }}{{ toYaml . | nindent 12 }}{{ end }}
          ports:
            - {name: api, containerPort: 8443}
            {{- if .Values.agentService.enabled }}
            - {name: agents, containerPort: 8444}
            {{- end }}
            - {name: peers, containerPort: 8445}
            {{- if .Values.metrics.enabled }}
            - {name: metrics, containerPort: 9090}
            {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: api, scheme: {{ $scheme }}}
            periodSeconds: 1
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /healthz, port: api, scheme: {{ $scheme }}}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: api, scheme: {{ $scheme }}}
            periodSeconds: 2
            timeoutSeconds: 2
          volumeMounts:
            {{- if $mountsTls }}
            - {name: tls, mountPath: /etc/transship/tls, readOnly: true}
            {{- end }}
            {{- if .Values.priceRefresh.keySecret }}
            - {name: price-keys, mountPath: /etc/transship/price-keys, readOnly: true}
            {{- end }}
            {{- if $oidc.clientSecretName }}
            - {name: oidc, mountPath: /etc/transship/oidc, readOnly: true}
            {{- end }}
            {{- if $oidc.caSecretName }}
            - {name: oidc-ca, mountPath: /etc/transship/oidc-ca, readOnly: true}
            {{- end }}
      volumes:
        {{- if $mountsTls }}
        - name: tls
          secret:
            secretName: {{ include "hub.tlsSecret" . | quote }}
            {{- if $tls.plainHttp }}
            items: [{key: {{ quote $caKey }}, path: {{ quote $caKey }}}]
            {{- end }}
        {{- end }}
        {{- with $oidc.clientSecretName }}
        - name: oidc
          secret: {secretName: {{ quote . }}, items: [{key: client-secret, path: client-secret}]}
        {{- end }}
        {{- with $oidc.caSecretName }}
        - name: oidc-ca
          secret: {secretName: {{ quote . }}, items: [{key: ca.crt, path: ca.crt}]}
        {{- end }}
        {{- with .Values.priceRefresh.keySecret }}
        - name: price-keys
          # A missing key fails a refresh, and must not keep the hub from starting.
          secret: {secretName: {{ quote . }}, optional: true}
        {{- end }}
{{- if and .Values.podDisruptionBudget.enabled (gt (int .Values.replicas) 1) }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: transship-hub
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "hub.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "hub.selector" . | nindent 6 }}
{{- end }}
