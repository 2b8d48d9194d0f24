hub:
  # Where the agent dials.
  url: ""
  # The hub's CA, as base64 of the PEM or as the PEM itself. Without one, the usual public roots are trusted.
  caBase64: ""
  ca: ""
  # Allow an http:// URL.
  plainHttp: false

# The single-use token from `transship join`. An agent that has joined no longer needs it.
joinToken: ""
# Or a Secret in the release's namespace that holds it.
existingSecret:
  name: ""
  key: token

# The namespaces opened to the agent, in which it is admin. They must exist.
namespaces: []
# Or open all but kube-system, kube-public, kube-node-lease and its own. This binds admin across the cluster.
allNamespaces: false
# Let the agent create an opened namespace that is missing.
createNamespaces: false
# Custom kinds that may move, like kafkas.kafka.strimzi.io or "*.cert-manager.io". admin covers few of them.
moreKinds: []
# Let the agent move Roles that grant more than it holds. It can then give itself any right in the opened namespaces.
anyRole: false
# Let a System's links lead to other clusters. The agent can then point a Service in the opened namespaces at any address.
remoteLinks: false
# Any other RBAC rules, granted wherever admin is.
extraRules: []

facts:
  # CEL expressions by fact name, like
  #   gpuNodes: {apiVersion: v1, resource: nodes, labelSelector: nvidia.com/gpu.present=true, expression: size(items)}
  expressions: {}
  # Facts that the hub must not have.
  withhold: []
  # host:port by name. The agent measures how long a TCP connection to each takes.
  latencyTargets: {}
  # What expressions may read besides, across the cluster, like {apiGroups: [apps], resources: [statefulsets]}.
  rules: []

# Keep nodes and prices from the hub. The agent then quotes, and the hub learns only a price.
private:
  enabled: false
  # `pricing`, `nodePools` and `quoting` as in a Cluster's spec, and a PriceList's spec as `priceList`.
  prices: {}

metering:
  # Tell the hub who takes how much of the nodes, volumes and load balancers, for `transship cost`.
  enabled: true
  every: 5m
  # The URL of a Prometheus that scrapes the kubelets. Without one, use is taken from the metrics API if it is served.
  # If the URL holds a password, set TRANSSHIP_PROMETHEUS from a Secret in extraEnv.
  prometheus: ""

proxy:
  # HTTPS_PROXY.
  url: ""
  # NO_PROXY. The cluster's own API server is always added.
  noProxy: []

# The agent always serves them, on port 8081.
metrics:
  # A ServiceMonitor, for the Prometheus Operator.
  serviceMonitor: false
  # A PrometheusRule with the agent's alerts.
  prometheusRule: false
  # Labels for both, by which a Prometheus selects them.
  labels: {}

networkPolicy:
  # Admit only what is listed here. The agent needs no inbound connection.
  enabled: false
  # Who may reach the metrics. The default is every pod of the cluster; an empty list is nobody.
  metricsFrom: [{namespaceSelector: {}}]
  # Egress rules. They must allow DNS, the API server, and the hub or the proxy. Empty: egress is not limited.
  egress: []

# Key fingerprints of the only agents with which snapshots are exchanged. Empty trusts the hub's word.
peerKeys: []
# The age at which the agent replaces its keys.
rotateAfter: 30d

log:
  # text or json.
  format: text
  # error, warn, info, debug or trace.
  level: info

crds:
  # It is updated by `helm upgrade` and kept by `helm uninstall`. Of several agents in a cluster, the first owns it.
  install: true

image:
  repository: transship-agent
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The pods that copy volumes. They run in the application's namespace, and dial the hub as the agent does.
mover:
  # With its tag. The default is the agent's repository and tag, with `transship-mover` as the last part of the name.
  image: ""
  # Secrets that each opened namespace has.
  pullSecrets: []
  resources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {memory: 2Gi}

# The family of the pods' own addresses: IPv4 or IPv6.
ipFamily: IPv4
extraArgs: []
extraEnv: []
resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {memory: 1Gi}
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
