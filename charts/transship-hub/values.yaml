# One plans, and all answer requests.
replicas: 2
podDisruptionBudget:
  # Let a drain take one replica at a time, if there are several.
  enabled: true

# The address at which agents reach the hub. `transship join` prints it, and a generated certificate names its host.
publicUrl: ""

tls:
  # A kubernetes.io/tls Secret. Without one or cert-manager, Helm makes a private CA and keeps it through upgrades.
  existingSecret: ""
  certManager:
    # Have cert-manager issue and renew the certificate.
    enabled: false
    # An issuer of yours, like {kind: ClusterIssuer, name: letsencrypt}. The default is a private CA for the hub alone.
    issuerRef: {}
  # The key that holds the CA in your Secret or your issuer's, if agents would not trust it otherwise.
  caKey: ""
  # More host names and addresses for the generated certificate.
  hosts: []
  # Serve plain HTTP, behind a proxy that ends TLS.
  plainHttp: false

service:
  type: ClusterIP
  port: 443
  # 0 lets Kubernetes choose.
  nodePort: 0
  annotations: {}

# A second listener and Service with the agents' routes alone, so that only those need to be exposed.
agentService:
  enabled: false
  type: ClusterIP
  port: 443
  nodePort: 0
  annotations: {}

# An Ingress for the host of `publicUrl`. It ends TLS with the certificate that `tls` names, or the controller's default.
ingress:
  enabled: false
  className: ""
  annotations: {}
  # Lead to `agentService`.
  agentsOnly: false

# An HTTPRoute for the host of `publicUrl`. The Gateway ends TLS.
httpRoute:
  enabled: false
  # The Gateway's HTTPS listener, like [{namespace: edge, name: public, sectionName: https}].
  parentRefs: []
  # Lead to `agentService`.
  agentsOnly: false
  # The Gateway's limit on a request. 0s is none, as polls and volume copies need; "" leaves the Gateway's own.
  timeout: 0s

networkPolicy:
  # Admit only what is listed here, and the replicas to each other. Each list holds a NetworkPolicy's peers.
  enabled: false
  # Who may reach the API, which the API server also calls as a webhook. Empty: anyone.
  apiFrom: []
  # Who may reach `agentService`. Empty: anyone.
  agentsFrom: []
  # Who may reach the metrics. The default is every pod of the cluster; an empty list is nobody.
  metricsFrom: [{namespaceSelector: {}}]
  # Egress rules. They must allow DNS and the API server. Empty: egress is not limited.
  egress: []

# For the hub's own calls: price lists, webhooks, the audit collector and the OpenID provider.
proxy:
  # HTTPS_PROXY.
  url: ""
  # NO_PROXY. The cluster's own API server is always added.
  noProxy: []

# Sign-in to the console with OpenID Connect. The API server of the hub's cluster must trust the same issuer and client.
oidc:
  issuer: ""
  clientId: ""
  # The name of a Secret with the key `client-secret`. A public client has none.
  clientSecretName: ""
  # The name of a Secret with the key `ca.crt`, if the provider's CA is private.
  caSecretName: ""
  scopes: [openid, email, profile]

# Has the API server ask the hub whether a `spec.requires.expression` compiles. It is off with tls.plainHttp, and with
# a Secret or an issuer of yours unless `url` or `ca` is set.
webhook:
  enabled: true
  # The hub's address for the API server. The default is the Service, as transship-hub.NAMESPACE.svc.
  url: ""
  # The CA of the certificate at that address, in PEM. The default is the chart's own, or else the API server's roots.
  ca: ""

# Record what would be done, and move nothing.
observe: false
# Moves in progress at once.
maxMoves: 20
# How long an agent may say nothing before its cluster stops being Ready.
silentAfter: 45s
# Requests a second for each caller.
rateLimit: 50

audit:
  # A URL that receives every audit record. If it holds a password, set TRANSSHIP_AUDIT_COLLECTOR from a Secret in extraEnv.
  collector: ""
  keep: 400d

metrics:
  # Serve Prometheus metrics on each pod's port 9090, over plain HTTP and to anyone who can reach it.
  enabled: false
  # A ServiceMonitor, for the Prometheus Operator.
  serviceMonitor: false
  # A PrometheusRule with the hub's alerts.
  prometheusRule: false
  # Labels for both, by which a Prometheus selects them.
  labels: {}
  # The dashboard, as a ConfigMap with the label that Grafana's sidecar looks for.
  dashboard: false

priceRefresh:
  # The addresses at or below which a PriceList may be refreshed, like https://prices.azure.com. None: the hub fetches nothing.
  sources: []
  # A Secret in the release's namespace, with one entry for each key that a refresh may name.
  keySecret: ""

# The Secrets in the release's namespace that Webhook resources may name for their keys. The hub can read no other.
webhookSecrets: [transship-webhook-keys]

clusterProfiles:
  # An existing namespace in which the hub keeps a SIG Multicluster ClusterProfile for each cluster.
  namespace: ""

log:
  # text or json.
  format: text
  # error, warn, info, debug or trace.
  level: info

crds:
  # They are updated by `helm upgrade` and kept by `helm uninstall`.
  install: true

rbac:
  # Extend Kubernetes' view, edit and admin roles to Transship's namespaced kinds.
  aggregate: true

image:
  repository: transship-hub
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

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
