{{- /* A namespace's name holds no colon, so these names cannot be another agent's. */}}
{{- $name := include "agent.name" . }}
{{- $extra := printf "%s:extra" $name }}
{{- $roles := dict (printf "%s:admin" $name) "admin" $extra $extra }}
{{- $verbs := list "get" "list" "watch" "create" "update" "patch" "delete" }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $extra | quote }}
  labels: {{- include "agent.labels" $ | nindent 4 }}
rules:
  - {{ dict "apiGroups" (list "resource.k8s.io") "resources" (list "resourceclaims" "resourceclaimtemplates") "verbs" $verbs | toJson }}
  {{- range .Values.moreKinds }}
  {{- $parts := splitn "." 2 . }}
  - {{ dict "apiGroups" (list $parts._1) "resources" (list $parts._0) "verbs" $verbs | toJson }}
  {{- end }}
  {{- if .Values.anyRole }}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [roles], verbs: [escalate, bind]}
  {{- end }}
  {{- if .Values.remoteLinks }}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [create, patch, delete]}
  - {apiGroups: [""], resources: [endpoints], verbs: [delete]}
  {{- end }}
  {{- range .Values.extraRules }}
  - {{ toJson . }}
  {{- end }}
{{- range $binding, $role := $roles }}
{{- range ternary (list "") $.Values.namespaces $.Values.allNamespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ ternary "ClusterRoleBinding" "RoleBinding" (empty .) }}
metadata:
  name: {{ $binding | quote }}
  {{- with . }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "agent.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ quote $role }}}
{{ include "agent.subjects" $ }}
{{- end }}
{{- end }}
