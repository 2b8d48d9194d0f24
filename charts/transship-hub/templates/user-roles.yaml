# Roles for people and services. The chart binds none of them. None may write Webhooks, which say where the hub's calls
# go. A Webhook's URL may hold credentials, so only the operator reads them, for backups.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: transship-classifier
  labels: {{- include "hub.labels" . | nindent 4 }}
    {{- if .Values.rbac.aggregate }}
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    {{- end }}
rules:
  - apiGroups: [transship.dev]
    resources: [classifications]
    verbs: [get, create, update, patch]
  # For `transship classify --wait`.
  - apiGroups: [transship.dev]
    resources: [applications]
    verbs: [get]
---
# Lets volumes that were restricted leave. No other role includes it, not even Kubernetes' admin.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: transship-data-releaser
  labels: {{- include "hub.labels" . | nindent 4 }}
rules:
  - apiGroups: [transship.dev]
    resources: [datareleases]
    verbs: [get, list, watch, create, update, patch, delete]
  # For `status.restrictedData`.
  - apiGroups: [transship.dev]
    resources: [applications]
    verbs: [get, list]
---
# For `transship deploy` and Systems. Whoever may create either may start what they like in that namespace of the clusters.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: transship-deployer
  labels: {{- include "hub.labels" . | nindent 4 }}
    {{- if .Values.rbac.aggregate }}
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    {{- end }}
rules:
  - apiGroups: [transship.dev]
    resources: [applications, migrations]
    verbs: [get, list, create, patch]
  - apiGroups: [transship.dev]
    resources: [parcels]
    verbs: [create]
  - apiGroups: [transship.dev]
    resources: [systems]
    verbs: [get, list, watch, create, update, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: transship-viewer
  labels: {{- include "hub.labels" . | nindent 4 }}
rules:
  - apiGroups: [transship.dev]
    resources: [clusters, placementpolicies, pricelists, applications, classifications, migrations, datareleases, fleets, auditsegments, systems, recipes, kindschemas]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: transship-operator
  labels: {{- include "hub.labels" . | nindent 4 }}
rules:
  - apiGroups: [transship.dev]
    resources: [clusters, placementpolicies, pricelists, applications, classifications, migrations, parcels, fleets, systems, recipes]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [transship.dev]
    resources: [auditsegments, datareleases, webhooks, kindschemas]
    verbs: [get, list, watch]
  # The first event or move for a workload creates its hub namespace.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, create]
{{- if .Values.rbac.aggregate }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: transship-aggregate-to-view
  labels: {{- include "hub.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [transship.dev]
    resources: [applications, classifications, migrations, datareleases, systems]
    verbs: [get, list, watch]
---
# Whoever may classify may lift a restriction, so that right goes to admin alone.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: transship-aggregate-to-edit
  labels: {{- include "hub.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [transship.dev]
    resources: [applications, migrations]
    verbs: [create, update, patch, delete]
{{- end }}
