# Beside examples/web.yaml. Workloads with the label part=shop are members, and nothing else has it.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: logs, labels: {part: shop}}
spec:
  selector: {matchLabels: {app: logs}}
  template:
    metadata: {labels: {app: logs}}
    spec:
      terminationGracePeriodSeconds: 1
      imagePullSecrets: [{name: registry}]
      containers: [{name: main, image: "busybox:1", command: [sleep, "1000"]}]
      volumes: [{name: all, projected: {sources: [{configMap: {name: projected}}]}}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly, labels: {part: shop}}
spec:
  schedule: 0 0 29 2 *
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: "busybox:1"}]}}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: running, labels: {part: shop}}
spec:
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 1
      containers: [{name: main, image: "busybox:1", command: [sleep, "1000"]}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: done, labels: {part: shop}}
spec:
  completions: 0
  template: {spec: {restartPolicy: Never, containers: [{name: main, image: "busybox:1"}]}}
---
apiVersion: v1
kind: Pod
metadata: {name: bare, labels: {part: shop}}
spec:
  terminationGracePeriodSeconds: 1
  containers: [{name: main, image: "busybox:1", command: [sleep, "1000"], envFrom: [{configMapRef: {name: tied-to-pod}}]}]
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: projected}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: tied-to-pod}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: tied-unused}}
---
{apiVersion: v1, kind: Secret, metadata: {name: registry}}
---
{apiVersion: v1, kind: Secret, metadata: {name: tls}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: tied-unused}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec: {tls: [{secretName: tls}], defaultBackend: {service: {name: web, port: {number: 80}}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec: {minReplicas: 1, maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: web}
spec: {podSelector: {matchLabels: {app: web}}, ingress: [{}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: web}
rules: [{apiGroups: [""], resources: [configmaps], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: web}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: web}
subjects: [{kind: ServiceAccount, name: web}]
---
# Of a kind that only a scan of the namespace finds.
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: tied-to-pod}
spec: {spec: {}}
