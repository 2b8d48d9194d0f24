apiVersion: v1
kind: ServiceAccount
metadata:
  name: transship-hub
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "hub.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: transship-hub
  labels: {{- include "hub.labels" . | nindent 4 }}
rules:
  # It cannot change a cluster's labels, a policy, a release or a Webhook, which decide where data and calls may go.
  - apiGroups: [transship.dev]
    resources: [clusters, pricelists, datareleases, webhooks, recipes]
    verbs: [get, list, watch]
  - apiGroups: [transship.dev]
    resources: [placementpolicies, fleets]
    verbs: [get, list, watch, create]
  - apiGroups: [transship.dev]
    resources: [applications]
    verbs: [get, list, watch, create, patch]
  - apiGroups: [transship.dev]
    resources: [classifications]
    verbs: [get, list, watch, create, update]
  - apiGroups: [transship.dev]
    resources: [migrations]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [transship.dev]
    resources: [parcels]
    verbs: [get, list, create, delete]
  - apiGroups: [transship.dev]
    resources: [kindschemas]
    verbs: [get, list, watch, create, delete]
  # It patches only their finalizer.
  - apiGroups: [transship.dev]
    resources: [systems]
    verbs: [get, list, watch, patch]
  - apiGroups: [transship.dev]
    resources: [auditsegments]
    verbs: [get, list, create, update, patch, delete]
  - apiGroups: [transship.dev]
    resources: [clusters/status, applications/status, classifications/status, migrations/status, fleets/status, systems/status]
    verbs: [update, patch]
  # A price list's warnings, and its prices when it is refreshed.
  - apiGroups: [transship.dev]
    resources: [pricelists, pricelists/status]
    verbs: [patch]
  # Adopting a workload creates its hub namespace.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch, create]
  # The records of spec.cutOver.dns, for ExternalDNS.
  - apiGroups: [externaldns.k8s.io]
    resources: [dnsendpoints]
    verbs: [get, list, create, update, delete]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
  # Callers of the HTTP API are checked by Kubernetes.
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: transship-hub
  labels: {{- include "hub.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: transship-hub}
{{ include "hub.subjects" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: transship-hub
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "hub.labels" . | nindent 4 }}
rules:
  # Replicas find each other and choose the one that plans.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  # Sealed snapshots, in immutable chunks.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, create, delete]
  {{- with .Values.webhookSecrets }}
  # The keys that sign calls to Webhooks, and no other Secret.
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: {{ toJson . }}
    verbs: [get]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: transship-hub
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "hub.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: transship-hub}
{{ include "hub.subjects" . }}
