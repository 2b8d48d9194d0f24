apiVersion: apps/v1
kind: Deployment
metadata:
  name: transship-agent
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "agent.labels" . | nindent 4 }}
spec:
  # Two agents with one identity would carry out each order twice.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "agent.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "agent.labels" . | nindent 8 }}
      annotations:
        checksum/environment: {{ list .Values.joinToken .Values.proxy.url .Values.private | toJson | sha256sum }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      serviceAccountName: transship-agent
      {{- include "agent.pod" . | nindent 6 }}
      containers:
        - name: agent
          {{- include "agent.container" . | nindent 10 }}
          args:
            - {{ printf "--hub=%s" .Values.hub.url | quote }}
            - --namespace={{ .Release.Namespace }}
            {{- if .Values.allNamespaces }}
            - --all-namespaces
            {{- else }}
            - --namespaces={{ join "," .Values.namespaces }}
            {{- end }}
            {{- if .Values.hub.plainHttp }}
            - --plain-http
            {{- else if include "agent.ca" . }}
            - --ca-file=/etc/transship/ca.crt
            {{- end }}
            {{- if .Values.peerKeys }}
            - --peer-keys=/etc/transship/peer-keys
            {{- end }}
            {{- if .Values.private.enabled }}
            - --private-pricing=/etc/transship/prices.yaml
            {{- end }}
            - --meter-every={{ ternary .Values.metering.every "0s" .Values.metering.enabled }}
            {{- with .Values.metering.prometheus }}
            - {{ printf "--prometheus=%s" . | quote }}
            {{- end }}
            - {{ printf "--mover-image=%s" (include "agent.moverImage" .) | quote }}
            - {{ printf "--mover-resources=%s" (toJson .Values.mover.resources) | quote }}
            {{- with .Values.mover.pullSecrets }}
            - --mover-pull-secrets={{ join "," . }}
            {{- end }}
            - --rotate-after={{ .Values.rotateAfter }}
            - --probe-listen={{ ternary "[::]" "0.0.0.0" (eq .Values.ipFamily "IPv6") }}:8081
            - --log-format={{ .Values.log.format }}
            - --log-level={{ .Values.log.level }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: TRANSSHIP_JOIN_TOKEN
              valueFrom:
                secretKeyRef:
                  name: {{ .Values.existingSecret.name | default "transship-agent" | quote }}
                  key: {{ ternary "token" .Values.existingSecret.key (empty .Values.existingSecret.name) | quote }}
                  # It may be deleted once the agent has joined.
                  optional: true
            {{- if .Values.proxy.url }}
            - name: HTTPS_PROXY
              valueFrom:
                secretKeyRef: {name: transship-agent, key: proxy}
            - name: NO_PROXY
              value: {{ append .Values.proxy.noProxy "$(KUBERNETES_SERVICE_HOST)" | join "," | quote }}
            {{- end }}
            {{- with .Values.extraEnv }}{{ toYaml . | nindent 12 }}{{ end }}
          ports:
            - {name: probes, containerPort: 8081}
          startupProbe:
            httpGet: {path: /healthz, port: probes}
            periodSeconds: 1
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 2
            timeoutSeconds: 2
          volumeMounts:
            - {name: settings, mountPath: /etc/transship, readOnly: true}
      volumes:
        - name: settings
          configMap: {name: transship-agent}
