{{/* The webhook that checks expressions. It takes the chart's context as `root`, and a CA in PEM as `ca`. */}}
{{- define "hub.webhook" -}}
{{- $root := .root -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: transship-hub
  labels: {{- include "hub.labels" $root | nindent 4 }}
  {{- if and (include "hub.certManagerMakesCa" $root) (not .ca) }}
  annotations:
    cert-manager.io/inject-ca-from: {{ $root.Release.Namespace }}/transship-hub
  {{- end }}
webhooks:
  - name: requirements.transship.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 10
    clientConfig:
      {{- with $root.Values.webhook.url }}
      url: {{ printf "%s/admission/requirements" (trimSuffix "/" .) | quote }}
      {{- else }}
      service:
        name: transship-hub
        namespace: {{ $root.Release.Namespace | quote }}
        port: {{ $root.Values.service.port }}
        path: /admission/requirements
      {{- end }}
      {{- with .ca }}
      caBundle: {{ b64enc . }}
      {{- end }}
    rules:
      - apiGroups: [transship.dev]
        apiVersions: ["*"]
        resources: [applications, placementpolicies]
        operations: [CREATE, UPDATE]
    # No other write depends on the hub being up.
    matchConditions:
      - name: sets-an-expression
        expression: >-
          has(object.spec) && (
          has(object.spec.requires) &&
          (oldObject == null || !has(oldObject.spec) || !has(oldObject.spec.requires) ||
          oldObject.spec.requires.expression != object.spec.requires.expression) ||
          has(object.spec.kinds) && object.spec.kinds.exists(rule, has(rule.ready) &&
          (oldObject == null || !has(oldObject.spec) || !has(oldObject.spec.kinds) ||
          !oldObject.spec.kinds.exists(old, has(old.ready) && old.ready == rule.ready))))
      # `transship restore` runs while the hub is stopped.
      - name: is-not-restored
        expression: >-
          oldObject != null || !has(object.metadata.annotations) ||
          !('transship.dev/restored-from' in object.metadata.annotations)
{{- end }}
