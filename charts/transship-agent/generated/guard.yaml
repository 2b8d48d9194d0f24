# Written by `cargo xtask generate`. Do not edit.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: transship-guard-release-namespace
spec:
  failurePolicy: Ignore
  matchConstraints:
    excludeResourceRules:
    - apiGroups:
      - ""
      apiVersions:
      - "*"
      operations:
      - CREATE
      resources:
      - events
      - endpoints
      - configmaps
      - services
      - serviceaccounts
      - persistentvolumeclaims
      - bindings
      scope: Namespaced
    - apiGroups:
      - apps
      apiVersions:
      - "*"
      operations:
      - CREATE
      resources:
      - controllerrevisions
      scope: Namespaced
    - apiGroups:
      - authorization.k8s.io
      apiVersions:
      - "*"
      operations:
      - CREATE
      resources:
      - "*"
      scope: Namespaced
    - apiGroups:
      - coordination.k8s.io
      apiVersions:
      - "*"
      operations:
      - CREATE
      resources:
      - "*"
      scope: Namespaced
    - apiGroups:
      - discovery.k8s.io
      apiVersions:
      - "*"
      operations:
      - CREATE
      resources:
      - "*"
      scope: Namespaced
    - apiGroups:
      - events.k8s.io
      apiVersions:
      - "*"
      operations:
      - CREATE
      resources:
      - "*"
      scope: Namespaced
    - apiGroups:
      - rbac.authorization.k8s.io
      apiVersions:
      - "*"
      operations:
      - CREATE
      resources:
      - "*"
      scope: Namespaced
    resourceRules:
    - apiGroups:
      - "*"
      apiVersions:
      - "*"
      operations:
      - CREATE
      resources:
      - "*"
      scope: Namespaced
    - apiGroups:
      - apps
      apiVersions:
      - "*"
      operations:
      - UPDATE
      resources:
      - deployments
      - statefulsets
      scope: Namespaced
    - apiGroups:
      - batch
      apiVersions:
      - "*"
      operations:
      - UPDATE
      resources:
      - cronjobs
      scope: Namespaced
  paramKind:
    apiVersion: agent.transship.dev/v1alpha1
    kind: Holding
  validations:
  - expression: "request.namespace != dyn(params).spec.application.namespace || (request.?dryRun.orValue(false) && 'transship.dev/check' in dyn(object).metadata.?annotations.orValue({})) || !(request.operation == 'UPDATE' ? variables.byName && variables.revives : !variables.builtIn ? variables.byId || variables.byRelease : size(variables.owners) == 0 ? variables.byName || variables.byLabels || variables.byId : variables.kind == 'ReplicaSet' ? variables.byOwner && dyn(object).spec.?replicas.orValue(1) > 0 : variables.byOwner || (variables.byName && variables.kind != 'Job'))"
    messageExpression: string(variables.rule.message)
    reason: Forbidden
  variables:
  - expression: request.kind.kind
    name: kind
  - expression: dyn(params).spec.guard
    name: rule
  - expression: >-
      request.kind.group in ['', 'apps', 'batch'] && variables.kind in ['Pod',
      'Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet', 'CronJob', 'Job']
    name: builtIn
  - expression: >-
      dyn(object).metadata.?ownerReferences.orValue([]).filter(o,
      o.?controller.orValue(false) || o.apiVersion.contains('.'))
    name: owners
  - expression: "variables.kind + (request.kind.group == '' ? '' : '.' + request.kind.group) + '/' + dyn(object).metadata.?name.orValue('') in variables.rule.?objects.orValue([])"
    name: byId
  - expression: >-
      request.kind.group == '' && variables.kind == 'Secret' &&
      [dyn(object).metadata.?labels.orValue({})].exists(l, l.?owner.orValue('') == 'helm' &&
      l.?version.orValue('') != '0' && l.?name.orValue('') in variables.rule.?releases.orValue([]))
    name: byRelease
  - expression: "(variables.kind == 'Pod' ? dyn(object) : variables.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec.template : dyn(object).spec.template).?metadata.?labels.orValue({})"
    name: labels
  - expression: >-
      variables.kind != 'Pod' && dyn(object).metadata.?name.orValue('') in
      variables.rule.names
    name: byName
  - expression: >-
      variables.rule.labels.exists(wanted, size(wanted) > 0 && wanted.all(key, key in
      variables.labels && variables.labels[key] == wanted[key]))
    name: byLabels
  - expression: >-
      variables.owners.exists(o, variables.rule.names.exists(n, o.name == n ||
      (o.kind == 'ReplicaSet' && 'pod-template-hash' in variables.labels && o.name == n + '-'
      + variables.labels['pod-template-hash']) || (o.kind == 'Job' &&
      o.name.startsWith(n + '-') && o.name.substring(size(n)).matches('^-[0-9]{8,}$'))))
    name: byOwner
  - expression: "('transship.dev/halted' in dyn(oldObject).metadata.?labels.orValue({}) || 'transship.dev/halted' in dyn(oldObject).metadata.?annotations.orValue({})) && (variables.kind == 'CronJob' ? dyn(oldObject).spec.?suspend.orValue(false) && !dyn(object).spec.?suspend.orValue(false) : dyn(oldObject).spec.?replicas.orValue(1) == 0 && dyn(object).spec.?replicas.orValue(1) > 0)"
    name: revives
