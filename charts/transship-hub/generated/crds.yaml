# Written by `cargo xtask generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusters.transship.dev
spec:
  group: transship.dev
  names:
    categories:
    - transship
    kind: Cluster
    plural: clusters
    shortNames:
    - tscluster
    singular: cluster
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels.location
      name: Location
      type: string
    - jsonPath: .spec.environment
      name: Environment
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: Ready
      type: string
    - jsonPath: .status.facts.nodeCount
      name: Nodes
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          A member cluster. Policies select it by its labels, which its agent cannot
          change
        properties:
          metadata:
            properties:
              name:
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
            type: object
          spec:
            default: {}
            properties:
              displayName:
                nullable: true
                type: string
              environment:
                description: >-
                  Applications never cross from one environment to another. The default is
                  `default`.
                maxLength: 30
                nullable: true
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              facts:
                additionalProperties:
                  type: string
                description: Static facts, such as `cloud` and `region`.
                type: object
              forgotten:
                description: >-
                  An operator's word that the cluster is gone for good. It no longer counts as
                  holding anything.
                type: boolean
              join:
                description: The open invitation, written by `transship join`.
                nullable: true
                properties:
                  expires:
                    format: date-time
                    type: string
                  tokenHash:
                    type: string
                required:
                - expires
                - tokenHash
                type: object
              mappings:
                description: What classes, registries and identities are called here.
                properties:
                  identities:
                    additionalProperties:
                      type: string
                    description: The values of annotations that name a cloud identity.
                    type: object
                  imageRegistries:
                    additionalProperties:
                      type: string
                    description: By the beginning of an image's name.
                    type: object
                  ingressClasses:
                    additionalProperties:
                      type: string
                    type: object
                  priorityClasses:
                    additionalProperties:
                      type: string
                    type: object
                  runtimeClasses:
                    additionalProperties:
                      type: string
                    type: object
                  storageClasses:
                    additionalProperties:
                      type: string
                    type: object
                type: object
              network:
                description: Which other clusters its pods may call, and where they reach it.
                properties:
                  addresses:
                    description: >-
                      Where other clusters reach this one's node ports. Without one, nothing calls
                      into it.
                    items:
                      format: ip
                      type: string
                    maxItems: 20
                    type: array
                  connections:
                    description: The clusters that this one's pods may call.
                    items:
                      properties:
                        bandwidth:
                          description: "The bytes a second that all links over it may take, with their replies. Absent: no limit."
                          minimum: 0.0
                          nullable: true
                          pattern: >-
                            ^\+?([0-9]{1,19}(\.[0-9]{0,12})?|\.[0-9]{1,12})([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                          x-kubernetes-int-or-string: true
                        price:
                          description: >-
                            The price of one GiB, either way. The default is what the sending cluster pays
                            to the internet.
                          maximum: 1000000000000.0
                          minimum: 0.0
                          nullable: true
                          type: number
                        to:
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                      required:
                      - to
                      type: object
                    maxItems: 200
                    type: array
                type: object
              nodePools:
                description: The groups of nodes that the cluster's autoscaler can add to.
                items:
                  properties:
                    allocatable:
                      additionalProperties:
                        minimum: 0.0
                        pattern: >-
                          ^\+?([0-9]{1,19}(\.[0-9]{0,12})?|\.[0-9]{1,12})([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                        x-kubernetes-int-or-string: true
                      description: "What a new node offers before DaemonSets take their part. Absent: what a present node of the pool offers."
                      type: object
                    hourlyPrice:
                      maximum: 1000000000000.0
                      minimum: 0.0
                      nullable: true
                      type: number
                    instanceType:
                      description: Finds the price, and the pool's nodes by `node.kubernetes.io/instance-type`.
                      nullable: true
                      type: string
                    labels:
                      additionalProperties:
                        type: string
                      description: Labels that the pool's nodes have. They also tell which nodes belong to it.
                      type: object
                    maxNodes:
                      format: uint32
                      maximum: 100000.0
                      minimum: 0.0
                      type: integer
                    minNodes:
                      description: The autoscaler removes no node below this.
                      format: uint32
                      maximum: 100000.0
                      minimum: 0.0
                      type: integer
                    name:
                      type: string
                    priority:
                      description: "For the expander `Priority`: the highest grows first."
                      format: int32
                      type: integer
                    spot:
                      description: >-
                        Its nodes are billed at spot prices. A provider's spot label on the pool or its
                        nodes says the same.
                      type: boolean
                    taints:
                      items:
                        properties:
                          effect:
                            enum:
                            - NoSchedule
                            - PreferNoSchedule
                            - NoExecute
                            type: string
                          key:
                            type: string
                          value:
                            type: string
                        required:
                        - effect
                        - key
                        type: object
                      type: array
                  required:
                  - maxNodes
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: minNodes is above maxNodes
                    rule: "!has(self.minNodes) || self.minNodes <= self.maxNodes"
                maxItems: 200
                type: array
              pricing:
                properties:
                  addresses:
                    description: >-
                      The public addresses that it pays for besides those of its load balancers, such
                      as its gateways'.
                    format: uint32
                    maximum: 100000.0
                    minimum: 0.0
                    type: integer
                  currency:
                    description: >-
                      The currency of the pools' own prices and of `site`. The default is the
                      PriceList's, or USD.
                    nullable: true
                    pattern: ^[A-Z]{3}$
                    type: string
                  monthlyTraffic:
                    description: The whole cluster's traffic in a month, for its bill.
                    properties:
                      incoming:
                        description: Through load balancers.
                        minimum: 0.0
                        nullable: true
                        pattern: >-
                          ^\+?([0-9]{1,19}(\.[0-9]{0,12})?|\.[0-9]{1,12})([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                        x-kubernetes-int-or-string: true
                      internet:
                        minimum: 0.0
                        nullable: true
                        pattern: >-
                          ^\+?([0-9]{1,19}(\.[0-9]{0,12})?|\.[0-9]{1,12})([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                        x-kubernetes-int-or-string: true
                      otherRegion:
                        minimum: 0.0
                        nullable: true
                        pattern: >-
                          ^\+?([0-9]{1,19}(\.[0-9]{0,12})?|\.[0-9]{1,12})([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                        x-kubernetes-int-or-string: true
                      otherZone:
                        minimum: 0.0
                        nullable: true
                        pattern: >-
                          ^\+?([0-9]{1,19}(\.[0-9]{0,12})?|\.[0-9]{1,12})([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                        x-kubernetes-int-or-string: true
                      sameZone:
                        minimum: 0.0
                        nullable: true
                        pattern: >-
                          ^\+?([0-9]{1,19}(\.[0-9]{0,12})?|\.[0-9]{1,12})([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                        x-kubernetes-int-or-string: true
                    type: object
                  priceList:
                    description: The PriceList for pools that have no price of their own, and for all else.
                    nullable: true
                    type: string
                  region:
                    description: The region to look up. The default is the static fact `region`.
                    nullable: true
                    type: string
                  site:
                    description: >-
                      What an own site costs in all. It serves make-or-buy reports, and never
                      placement.
                    nullable: true
                    properties:
                      build:
                        maximum: 1000000000000.0
                        minimum: 0.0
                        type: number
                      deploy:
                        maximum: 1000000000000.0
                        minimum: 0.0
                        type: number
                      design:
                        maximum: 1000000000000.0
                        minimum: 0.0
                        type: number
                      maintain:
                        description: A year's maintenance. The default is 20% of design, build and deploy.
                        maximum: 1000000000000.0
                        minimum: 0.0
                        nullable: true
                        type: number
                      upgrade:
                        description: One renewal of the hardware. The default is `build`.
                        maximum: 1000000000000.0
                        minimum: 0.0
                        nullable: true
                        type: number
                      upgradeEveryYears:
                        description: The default is 4.
                        format: uint32
                        maximum: 50.0
                        minimum: 1.0
                        nullable: true
                        type: integer
                      years:
                        description: The window that the costs are added over. The default is 10.
                        format: uint32
                        maximum: 50.0
                        minimum: 1.0
                        nullable: true
                        type: integer
                    required:
                    - build
                    type: object
                  storageClasses:
                    additionalProperties:
                      type: string
                    description: >-
                      For a StorageClass, the PriceList's name of it, such as `gp3`. The key `*`
                      stands for all others.
                    type: object
                type: object
              quoting:
                description: How its quotes are made.
                properties:
                  expander:
                    description: How the cluster autoscaler picks among pools. The default is `LeastWaste`.
                    enum:
                    - LeastWaste
                    - MostPods
                    - LeastNodes
                    - Price
                    - Priority
                    - Random
                    - CheapestNode
                    - null
                    nullable: true
                    type: string
                  formula:
                    description: |-
                      A pod's hourly cost: `passenger` (the default), `slice`, or sums and products of leaves and numbers, such as
                      `1.2 * nodeTariff * firstPodOnNode + classTariff * volumeSize + trafficCost`.
                    maxLength: 1000
                    nullable: true
                    type: string
                  maxLoad:
                    description: The load above which the planner avoids the cluster. The default is 1.
                    format: double
                    maximum: 1.0
                    minimum: 0.01
                    nullable: true
                    type: number
                  scoring:
                    description: How the scheduler picks among nodes. The default is `Default`.
                    enum:
                    - Default
                    - LeastAllocated
                    - MostAllocated
                    type: string
                type: object
              revoked:
                description: The `tokenHash` of a join whose keys are no longer accepted.
                nullable: true
                type: string
              taints:
                description: "`NoSchedule` keeps new applications out; `NoExecute` also sends away those that are there."
                items:
                  properties:
                    effect:
                      enum:
                      - NoSchedule
                      - PreferNoSchedule
                      - NoExecute
                      type: string
                    key:
                      type: string
                    value:
                      type: string
                  required:
                  - effect
                  - key
                  type: object
                type: array
            type: object
            x-kubernetes-validations:
            - message: the environment cannot change; drain the cluster and join it under another name
              rule: "(has(self.environment) ? self.environment : 'default') == (has(oldSelf.environment) ? oldSelf.environment : 'default')"
          status:
            nullable: true
            properties:
              claimedFacts:
                additionalProperties:
                  type: string
                description: >-
                  What the cluster says of its own static facts. They are shown, and decide
                  nothing.
                type: object
              conditions:
                default: []
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    reason:
                      enum:
                      - Forbidden
                      - UnknownCluster
                      - Silent
                      - NamespaceNotOpened
                      - Tainted
                      - RequirementUnmet
                      - BadExpression
                      - NoMatchingNode
                      - NoRoom
                      - Asked
                      - NoSnapshot
                      - StillLeaving
                      - CheckFailed
                      - NotReady
                      - VerificationFailed
                      - CopyFailed
                      - DataRestricted
                      - NoOperator
                      - NoDestination
                      - NotFound
                      - Unmovable
                      - GitOps
                      - CopiesDiffer
                      - Unconfirmed
                      - NotSwitched
                      - Queued
                      - Paused
                      - Pinned
                      - Observing
                      - HubSuspect
                      - Superseded
                      - Aborted
                      - DryRun
                      - Moved
                      - Linked
                      - Surveying
                      - Rehearsing
                      - Frozen
                      - Unclassified
                      - UnknownClassification
                      - Conflict
                      - Running
                      - Stopped
                      - Confirmed
                      - ObjectsRemain
                      - NoBlocker
                      - NoSignal
                      - Signalled
                      - Invalid
                      - Connected
                      - NotJoined
                      - FactsOnly
                      - Revoked
                      - Forgotten
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
              facts:
                additionalProperties:
                  type: string
                description: Dynamic facts, each encoded as JSON.
                type: object
              factsChangedAt:
                description: When a dynamic fact last changed.
                format: date-time
                nullable: true
                type: string
              identity:
                description: What an agent registered when it joined.
                nullable: true
                properties:
                  clusterUid:
                    description: The UID of the cluster's `kube-system` namespace.
                    type: string
                  joinedAt:
                    format: date-time
                    type: string
                  keys:
                    description: >-
                      An agent's public keys. The anchor lasts as long as the join and vouches for
                      the other two, which rotate.
                    properties:
                      anchor:
                        description: Its fingerprint is what peers pin.
                        type: string
                      endorsement:
                        description: The anchor's signature over the other two.
                        type: string
                      sealing:
                        description: The X25519 key, in base64url, that snapshots are sealed to.
                        type: string
                      signing:
                        description: Signs bearer tokens, reports and snapshots.
                        type: string
                    required:
                    - anchor
                    - endorsement
                    - sealing
                    - signing
                    type: object
                  previousKeys:
                    description: >-
                      The keys before the last rotation. They count for a few minutes more, for
                      requests under way.
                    nullable: true
                    properties:
                      anchor:
                        description: Its fingerprint is what peers pin.
                        type: string
                      endorsement:
                        description: The anchor's signature over the other two.
                        type: string
                      sealing:
                        description: The X25519 key, in base64url, that snapshots are sealed to.
                        type: string
                      signing:
                        description: Signs bearer tokens, reports and snapshots.
                        type: string
                    required:
                    - anchor
                    - endorsement
                    - sealing
                    - signing
                    type: object
                  rotatedAt:
                    format: date-time
                    nullable: true
                    type: string
                  tokenHash:
                    description: The invitation that was used up.
                    type: string
                required:
                - clusterUid
                - joinedAt
                - keys
                - tokenHash
                type: object
            type: object
        required:
        - spec
        title: Cluster
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: placementpolicies.transship.dev
spec:
  group: transship.dev
  names:
    categories:
    - transship
    kind: PlacementPolicy
    plural: placementpolicies
    singular: placementpolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.aliases
      name: Aliases
      type: string
    - jsonPath: .spec.restricted
      name: Restricted
      type: boolean
    - jsonPath: .spec.stopAfter
      name: Stop after
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Where applications with the classification of the same name may run
        properties:
          metadata:
            properties:
              name:
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
            type: object
          spec:
            default: {}
            properties:
              aliases:
                description: Other names that events may use, in any letter case.
                items:
                  type: string
                type: array
              allowed:
                description: "The clusters where it may run, by their labels. Absent: all."
                nullable: true
                properties:
                  matchExpressions:
                    items:
                      properties:
                        key:
                          type: string
                        operator:
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          - Gt
                          - Lt
                          type: string
                        values:
                          items:
                            type: string
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                  matchLabels:
                    additionalProperties:
                      type: string
                    type: object
                type: object
              holdFor:
                description: How long the restriction stays after an event that lifts it.
                maxLength: 40
                nullable: true
                pattern: ^([0-9]{1,12}(d|h|m|s|ms))+$
                type: string
              keepClaimsFor:
                description: |-
                  How long the claims that a move has copied are kept in the cluster that it left. Absent: until a person deletes
                  them.
                maxLength: 40
                nullable: true
                pattern: ^([0-9]{1,12}(d|h|m|s|ms))+$
                type: string
              preferred:
                description: The allowed clusters that come first, whatever the price.
                nullable: true
                properties:
                  matchExpressions:
                    items:
                      properties:
                        key:
                          type: string
                        operator:
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          - Gt
                          - Lt
                          type: string
                        values:
                          items:
                            type: string
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                  matchLabels:
                    additionalProperties:
                      type: string
                    type: object
                type: object
              rebalance:
                description: >-
                  Whether the hub moves its applications when that lowers the bill, unless they
                  say otherwise.
                type: boolean
              requires:
                description: What a cluster's facts must say for the application to go there and to stay.
                nullable: true
                properties:
                  expression:
                    description: A CEL expression over `name`, `labels`, `facts` and `static`.
                    maxLength: 2048
                    minLength: 1
                    type: string
                  for:
                    description: How long a cluster may fail it before the application leaves. The default is 5m.
                    maxLength: 40
                    nullable: true
                    pattern: ^([0-9]{1,12}(d|h|m|s|ms))+$
                    type: string
                required:
                - expression
                type: object
              restricted:
                description: "Residency outranks availability: copies in other clusters are stopped."
                type: boolean
              stopAfter:
                description: >-
                  How long a restricted application runs on where it may not be, while it is
                  moved. The default is 5m.
                maxLength: 40
                nullable: true
                pattern: ^([0-9]{1,12}(d|h|m|s|ms))+$
                type: string
            type: object
            x-kubernetes-validations:
            - message: a restricted policy must say which clusters are allowed
              rule: "!self.?restricted.orValue(false) || has(self.allowed)"
        required:
        - spec
        title: PlacementPolicy
        type: object
    served: true
    storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: pricelists.transship.dev
spec:
  group: transship.dev
  names:
    categories:
    - transship
    kind: PriceList
    plural: pricelists
    singular: pricelist
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.currency
      name: Currency
      type: string
    - jsonPath: .spec.imported.at
      name: Imported
      type: date
    - jsonPath: .status.warnings
      name: Warnings
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: What nodes, volumes, traffic and the rest of a cluster cost
        properties:
          spec:
            default: {}
            properties:
              address:
                description: An hour of one public address.
                maximum: 1000000000000.0
                minimum: 0.0
                nullable: true
                type: number
              committed:
                description: Nodes that are paid for whether or not they run. An import leaves them alone.
                items:
                  properties:
                    cluster:
                      description: The one cluster that uses these nodes, so that none is counted twice.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    count:
                      format: uint32
                      maximum: 100000.0
                      minimum: 0.0
                      type: integer
                    hourlyPrice:
                      description: >-
                        Of one node, with any upfront payment spread over the term. No discount applies
                        to it.
                      maximum: 1000000000000.0
                      minimum: 0.0
                      type: number
                    instanceType:
                      type: string
                  required:
                  - cluster
                  - count
                  - hourlyPrice
                  - instanceType
                  type: object
                maxItems: 1000
                type: array
              controlPlane:
                description: An hour of one cluster's control plane.
                maximum: 1000000000000.0
                minimum: 0.0
                nullable: true
                type: number
              currency:
                description: The default is USD. Quotes in different currencies are never compared.
                nullable: true
                pattern: ^[A-Z]{3}$
                type: string
              discounts:
                description: >-
                  Of those that apply to a price, the most specific one counts. An import leaves
                  them alone.
                items:
                  properties:
                    instanceType:
                      description: Only nodes of this instance type, or of those that begin so if it ends in `*`.
                      nullable: true
                      type: string
                    part:
                      description: "Absent: every part."
                      enum:
                      - Nodes
                      - SpotNodes
                      - ControlPlane
                      - Volumes
                      - Traffic
                      - LoadBalancers
                      - Addresses
                      - null
                      nullable: true
                      type: string
                    percent:
                      format: double
                      maximum: 100.0
                      minimum: 0.0
                      type: number
                    region:
                      nullable: true
                      type: string
                  required:
                  - percent
                  type: object
                maxItems: 200
                type: array
              imported:
                nullable: true
                properties:
                  at:
                    format: date-time
                    type: string
                  from:
                    description: Files and addresses, without any key.
                    items:
                      type: string
                    type: array
                  published:
                    description: When the provider published the prices, if it says so.
                    format: date-time
                    nullable: true
                    type: string
                required:
                - at
                - from
                type: object
              loadBalancer:
                description: A rule is one Service of type LoadBalancer.
                nullable: true
                properties:
                  firstRules:
                    description: An hour of each of a cluster's first five rules.
                    maximum: 1000000000000.0
                    minimum: 0.0
                    type: number
                  firstRulesTogether:
                    description: "`firstRules` is charged once for up to five rules, as Google does."
                    type: boolean
                  furtherRule:
                    description: An hour of each further rule.
                    maximum: 1000000000000.0
                    minimum: 0.0
                    type: number
                  incoming:
                    description: One GiB received.
                    maximum: 1000000000000.0
                    minimum: 0.0
                    nullable: true
                    type: number
                required:
                - firstRules
                - furtherRule
                type: object
              nodes:
                items:
                  description: The price of the nodes that have this instance type and these labels.
                  properties:
                    cpu:
                      description: The machine's size, of which a node offers a little less.
                      minimum: 0.0
                      nullable: true
                      pattern: >-
                        ^\+?([0-9]{1,19}(\.[0-9]{0,12})?|\.[0-9]{1,12})([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                      x-kubernetes-int-or-string: true
                    gpus:
                      description: The GPUs that the price includes.
                      format: uint32
                      minimum: 0.0
                      type: integer
                    hourlyPrice:
                      maximum: 1000000000000.0
                      minimum: 0.0
                      nullable: true
                      type: number
                    instanceType:
                      nullable: true
                      type: string
                    matchLabels:
                      additionalProperties:
                        type: string
                      type: object
                    memory:
                      minimum: 0.0
                      nullable: true
                      pattern: >-
                        ^\+?([0-9]{1,19}(\.[0-9]{0,12})?|\.[0-9]{1,12})([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                      x-kubernetes-int-or-string: true
                    region:
                      description: "Absent: every region that has no row of its own."
                      nullable: true
                      type: string
                    spotPrice:
                      maximum: 1000000000000.0
                      minimum: 0.0
                      nullable: true
                      type: number
                  type: object
                type: array
              refresh:
                description: Has the hub import the list again on a schedule.
                nullable: true
                properties:
                  every:
                    maxLength: 40
                    pattern: ^([0-9]{1,12}(d|h|m|s|ms))+$
                    type: string
                  instanceTypes:
                    description: "Names, or beginnings followed by `*`. Absent: all."
                    items:
                      type: string
                    type: array
                  key:
                    description: The entry of the hub's Secret of price keys to send along.
                    maxLength: 253
                    nullable: true
                    pattern: ^[A-Za-z0-9_][-A-Za-z0-9_.]*$
                    type: string
                  regions:
                    description: "Absent: all."
                    items:
                      type: string
                    type: array
                  url:
                    description: The hub fetches it only if its `--price-sources` allow that.
                    maxLength: 2048
                    pattern: ^https?://
                    type: string
                required:
                - every
                - url
                type: object
              staleAfter:
                description: How long after its import the list is called stale. The default is 30d.
                maxLength: 40
                nullable: true
                pattern: ^([0-9]{1,12}(d|h|m|s|ms))+$
                type: string
              traffic:
                description: One GiB sent.
                properties:
                  internet:
                    maximum: 1000000000000.0
                    minimum: 0.0
                    nullable: true
                    type: number
                  otherRegion:
                    maximum: 1000000000000.0
                    minimum: 0.0
                    nullable: true
                    type: number
                  otherZone:
                    maximum: 1000000000000.0
                    minimum: 0.0
                    nullable: true
                    type: number
                  sameZone:
                    maximum: 1000000000000.0
                    minimum: 0.0
                    nullable: true
                    type: number
                type: object
              units:
                items:
                  description: An hour of one core, one GiB of memory, or one piece of another resource.
                  properties:
                    family:
                      description: "Only for instance types of this family: `n2` for `n2-standard-4`, `m5` for `m5.large`."
                      nullable: true
                      type: string
                    hourlyPrice:
                      maximum: 1000000000000.0
                      minimum: 0.0
                      nullable: true
                      type: number
                    matchLabels:
                      additionalProperties:
                        type: string
                      description: >-
                        Only on nodes with these labels. Such a GPU costs extra on a node whose price
                        includes none.
                      type: object
                    region:
                      nullable: true
                      type: string
                    resource:
                      description: Such as `cpu`, `memory` or `nvidia.com/gpu`.
                      type: string
                    spotPrice:
                      maximum: 1000000000000.0
                      minimum: 0.0
                      nullable: true
                      type: number
                  required:
                  - resource
                  type: object
                type: array
              volumes:
                items:
                  properties:
                    class:
                      description: "A StorageClass, or what a cluster's `pricing.storageClasses` makes of one. Absent: every other class."
                      nullable: true
                      type: string
                    monthlyPrice:
                      description: A month of one GiB.
                      maximum: 1000000000000.0
                      minimum: 0.0
                      type: number
                    region:
                      nullable: true
                      type: string
                    volume:
                      description: Only the PersistentVolume of this name.
                      nullable: true
                      type: string
                  required:
                  - monthlyPrice
                  type: object
                type: array
            type: object
          status:
            nullable: true
            properties:
              warnings:
                description: >-
                  That the list is stale, that its refresh fails, and which prices its clusters
                  lack.
                items:
                  type: string
                type: array
            type: object
        required:
        - spec
        title: PriceList
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: applications.transship.dev
spec:
  group: transship.dev
  names:
    categories:
    - transship
    kind: Application
    plural: applications
    shortNames:
    - tsapp
    singular: application
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.classification
      name: Class
      type: string
    - jsonPath: .status.clusters
      name: Clusters
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=='Cleared')].status
      name: Cleared
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Workloads that move as one, and where they run
        properties:
          metadata:
            properties:
              name:
                maxLength: 180
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
            type: object
          spec:
            default: {}
            description: Workloads that move as one.
            properties:
              acknowledged:
                description: >-
                  Objects, such as `ServiceAccount/web`, whose cloud identity or GitOps mark has
                  been seen to.
                items:
                  type: string
                maxItems: 500
                type: array
              bandwidth:
                description: >-
                  The most bytes a second that a copy of its volumes may take, such as `20Mi`. A
                  change applies at once.
                minimum: 0.0
                nullable: true
                pattern: >-
                  ^\+?([0-9]{1,19}(\.[0-9]{0,12})?|\.[0-9]{1,12})([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                x-kubernetes-int-or-string: true
              burst:
                description: "Lets it leave a full cluster in which pods stay pending, and return. Absent: it never bursts."
                nullable: true
                properties:
                  after:
                    description: How long pods must have been pending. The default is 2m.
                    maxLength: 40
                    nullable: true
                    pattern: ^([0-9]{1,12}(d|h|m|s|ms))+$
                    type: string
                  returnAfter:
                    description: How long the cluster that it left must have had room for it. The default is 10m.
                    maxLength: 40
                    nullable: true
                    pattern: ^([0-9]{1,12}(d|h|m|s|ms))+$
                    type: string
                type: object
              copies:
                description: |-
                  The number of clusters that it runs in at once, as far as allowed ones exist, or `All`. The default is 1, or as
                  many as it was found in.
                maximum: 1000.0
                minimum: 1.0
                nullable: true
                pattern: ^All$
                x-kubernetes-int-or-string: true
              cutOver:
                description: What happens once a destination is ready, before the source is stopped.
                nullable: true
                properties:
                  dns:
                    description: Records for ExternalDNS that point at the endpoints.
                    items:
                      properties:
                        name:
                          maxLength: 253
                          pattern: ^(\*\.)?([a-z0-9]([-a-z0-9]*[a-z0-9])?\.)+[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        object:
                          description: >-
                            The endpoint that it points at, such as `Service/web`. It is needed if they
                            have different addresses.
                          maxLength: 400
                          nullable: true
                          type: string
                        ttl:
                          description: The default is 60s.
                          maxLength: 40
                          nullable: true
                          pattern: ^([0-9]{1,12}(d|h|m|s|ms))+$
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 20
                    type: array
                  drain:
                    description: How long the source serves on after that.
                    maxLength: 40
                    nullable: true
                    pattern: ^([0-9]{1,12}(d|h|m|s|ms))+$
                    type: string
                  webhook:
                    description: >-
                      The name of a Webhook. The hub tells it the new endpoints, and waits for its
                      answer.
                    maxLength: 180
                    nullable: true
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                type: object
              failover:
                description: "Absent: it never fails over."
                nullable: true
                properties:
                  after:
                    description: How long a cluster must be silent.
                    maxLength: 40
                    pattern: ^([0-9]{1,12}(d|h|m|s|ms))+$
                    type: string
                  return:
                    description: Whether the application goes back when that cluster answers again.
                    type: boolean
                required:
                - after
                type: object
              kinds:
                items:
                  description: How objects of one kind become ready and are stopped.
                  properties:
                    kind:
                      description: With its group, such as `Kafka.kafka.strimzi.io`.
                      type: string
                    ready:
                      description: A CEL expression over `self`, in place of the standard conditions.
                      maxLength: 2048
                      minLength: 1
                      nullable: true
                      type: string
                    stop:
                      description: A merge patch that makes the object's controller end its pods.
                      nullable: true
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - kind
                  type: object
                maxItems: 50
                type: array
              overrides:
                items:
                  description: A change to objects that holds only in some clusters.
                  properties:
                    clusters:
                      default: {}
                      description: "Selects clusters by their labels. Absent: all."
                      properties:
                        matchExpressions:
                          items:
                            properties:
                              key:
                                type: string
                              operator:
                                enum:
                                - In
                                - NotIn
                                - Exists
                                - DoesNotExist
                                - Gt
                                - Lt
                                type: string
                              values:
                                items:
                                  type: string
                                type: array
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                        matchLabels:
                          additionalProperties:
                            type: string
                          type: object
                      type: object
                    kind:
                      description: "`Deployment`, or with its group for a custom kind: `Kafka.kafka.strimzi.io`."
                      type: string
                    name:
                      description: "Absent: every object of the kind."
                      nullable: true
                      type: string
                    patch:
                      description: The operations of a JSON Patch (RFC 6902).
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      maxItems: 100
                      type: array
                  required:
                  - kind
                  - patch
                  type: object
                maxItems: 100
                type: array
              primary:
                description: The cluster whose objects are the truth when the copies differ.
                maxLength: 63
                nullable: true
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              readyTimeout:
                description: >-
                  How long a destination may take to become ready before the move is rolled back.
                  The default is 5m.
                maxLength: 40
                nullable: true
                pattern: ^([0-9]{1,12}(d|h|m|s|ms))+$
                type: string
              rebalance:
                description: >-
                  Whether the hub moves it when that lowers the bill. The default is its policy's
                  word, or else no.
                nullable: true
                type: boolean
              replicas:
                description: Whether each copy runs all replicas, which is the default, or its share of them.
                enum:
                - Duplicated
                - Divided
                - null
                nullable: true
                type: string
              requires:
                description: What a cluster's facts must say for the application to go there and to stay.
                nullable: true
                properties:
                  expression:
                    description: A CEL expression over `name`, `labels`, `facts` and `static`.
                    maxLength: 2048
                    minLength: 1
                    type: string
                  for:
                    description: How long a cluster may fail it before the application leaves. The default is 5m.
                    maxLength: 40
                    nullable: true
                    pattern: ^([0-9]{1,12}(d|h|m|s|ms))+$
                    type: string
                required:
                - expression
                type: object
              strategy:
                description: "`StopFirst` never runs two copies. It is the default with volumes, Jobs or a StatefulSet."
                enum:
                - StartFirst
                - StopFirst
                - null
                nullable: true
                type: string
              tolerations:
                description: The taints of clusters that it accepts.
                items:
                  properties:
                    effect:
                      description: "Absent: every effect."
                      enum:
                      - NoSchedule
                      - PreferNoSchedule
                      - NoExecute
                      - null
                      nullable: true
                      type: string
                    key:
                      description: "Empty with the operator `Exists`: every key."
                      type: string
                    operator:
                      description: "`Equal`, the default, or `Exists`."
                      pattern: ^(Equal|Exists)?$
                      type: string
                    value:
                      type: string
                  type: object
                type: array
              verify:
                description: A Job that must succeed in a destination before the move cuts over.
                nullable: true
                properties:
                  cronJob:
                    description: One of the application's CronJobs, whose template is run once.
                    nullable: true
                    type: string
                  job:
                    description: The spec of a Job.
                    nullable: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  timeout:
                    description: How long it may take. The default is `readyTimeout`.
                    maxLength: 40
                    nullable: true
                    pattern: ^([0-9]{1,12}(d|h|m|s|ms))+$
                    type: string
                type: object
                x-kubernetes-validations:
                - message: give either cronJob or job
                  rule: has(self.cronJob) != has(self.job)
              volumes:
                description: |-
                  What to do about volume claims. `Copy` takes their data along, and `Empty` lets them travel without it.
                  Otherwise they block a move.
                enum:
                - Refuse
                - Copy
                - Empty
                - null
                nullable: true
                type: string
              workloads:
                description: The default is the workload with the application's name.
                properties:
                  helmRelease:
                    nullable: true
                    type: string
                  names:
                    items:
                      maxLength: 180
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    maxItems: 200
                    type: array
                  selector:
                    description: Selects workloads by their own labels.
                    nullable: true
                    properties:
                      matchExpressions:
                        items:
                          properties:
                            key:
                              type: string
                            operator:
                              enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                              - Gt
                              - Lt
                              type: string
                            values:
                              items:
                                type: string
                              type: array
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                      matchLabels:
                        additionalProperties:
                          type: string
                        type: object
                    type: object
                  wholeNamespace:
                    type: boolean
                type: object
            type: object
          status:
            nullable: true
            properties:
              classification:
                maxLength: 63
                nullable: true
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              clusters:
                default: []
                description: Where it runs. The first is the primary.
                items:
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  type: string
                type: array
              conditions:
                default: []
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    reason:
                      enum:
                      - Forbidden
                      - UnknownCluster
                      - Silent
                      - NamespaceNotOpened
                      - Tainted
                      - RequirementUnmet
                      - BadExpression
                      - NoMatchingNode
                      - NoRoom
                      - Asked
                      - NoSnapshot
                      - StillLeaving
                      - CheckFailed
                      - NotReady
                      - VerificationFailed
                      - CopyFailed
                      - DataRestricted
                      - NoOperator
                      - NoDestination
                      - NotFound
                      - Unmovable
                      - GitOps
                      - CopiesDiffer
                      - Unconfirmed
                      - NotSwitched
                      - Queued
                      - Paused
                      - Pinned
                      - Observing
                      - HubSuspect
                      - Superseded
                      - Aborted
                      - DryRun
                      - Moved
                      - Linked
                      - Surveying
                      - Rehearsing
                      - Frozen
                      - Unclassified
                      - UnknownClassification
                      - Conflict
                      - Running
                      - Stopped
                      - Confirmed
                      - ObjectsRemain
                      - NoBlocker
                      - NoSignal
                      - Signalled
                      - Invalid
                      - Connected
                      - NotJoined
                      - FactsOnly
                      - Revoked
                      - Forgotten
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
              endpoints:
                description: The ways into it from outside, in the clusters where it runs.
                items:
                  description: One way into an application from outside its cluster.
                  properties:
                    addresses:
                      description: The IP addresses or DNS names of its load balancer.
                      items:
                        type: string
                      type: array
                    cluster:
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    hosts:
                      description: The host names that it answers to.
                      items:
                        type: string
                      type: array
                    object:
                      default: ""
                      description: Such as `Service/web` or `Ingress/web`.
                      type: string
                    pending:
                      description: It is meant to get an address, and has none yet.
                      type: boolean
                    ports:
                      items:
                        properties:
                          name:
                            type: string
                          nodePort:
                            description: The port on every node of the cluster.
                            format: uint16
                            maximum: 65535.0
                            minimum: 0.0
                            nullable: true
                            type: integer
                          port:
                            default: 0
                            format: uint16
                            maximum: 65535.0
                            minimum: 0.0
                            type: integer
                          protocol:
                            default: ""
                            type: string
                        type: object
                      type: array
                  required:
                  - cluster
                  type: object
                type: array
              journal:
                description: Audit entries that were stored with their decision and are not yet in the trail.
                items:
                  description: Something that happened, before it gets its place in the chain.
                  properties:
                    actor:
                      description: The user, agent or field manager that did it, or `hub`.
                      type: string
                    details:
                      additionalProperties:
                        type: string
                      description: >-
                        Values for programs. `statement` is an agent's signed report, and `cluster` its
                        signer.
                      type: object
                    id:
                      description: The same for every delivery of this entry, so that it is recorded once.
                      type: string
                    kind:
                      enum:
                      - EventReceived
                      - Classified
                      - Adopted
                      - Decided
                      - Blocked
                      - MoveEnded
                      - Confirmed
                      - Cleared
                      - Uncleared
                      - StopOrdered
                      - CopyFound
                      - Frozen
                      - Thawed
                      - Brake
                      - Override
                      - Joined
                      - KeysRotated
                      - ClusterChanged
                      - PolicyChanged
                      - Pruned
                      - DataReleased
                      - DataKept
                      - DataPurged
                      type: string
                    message:
                      type: string
                    subject:
                      description: What it happened to, such as `Application shop/web` or `Cluster edge`.
                      type: string
                    time:
                      format: date-time
                      type: string
                  required:
                  - actor
                  - id
                  - kind
                  - message
                  - subject
                  - time
                  type: object
                type: array
              ledger:
                default:
                  bystanderEpoch: 0
                  cleared: false
                  copies: 0
                  holders: {}
                  homes: []
                  lineage: []
                  moves: 0
                  round:
                    began: "1970-01-01T00:00:00.000Z"
                    epoch: 0
                description: The hub's own record, from which it derives its orders. Not for other programs.
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-preserve-unknown-fields: true
              restrictedData:
                description: >-
                  Restricted classifications that have ended, and whose data its volumes still
                  hold. A DataRelease lifts them.
                items:
                  description: >-
                    The volumes hold data from a time under this restricted classification, and go
                    only where it allows.
                  properties:
                    classification:
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    until:
                      description: When that classification ended. Absent while it lasts.
                      format: date-time
                      nullable: true
                      type: string
                  required:
                  - classification
                  type: object
                type: array
              sequence:
                format: uint64
                minimum: 0.0
                nullable: true
                type: integer
              site:
                description: >-
                  The workload namespace and environment. They are fixed when the hub first sees
                  the Application.
                nullable: true
                properties:
                  environment:
                    maxLength: 30
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                  namespace:
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - environment
                - namespace
                type: object
              warnings:
                description: What deserves a look and blocks nothing.
                items:
                  type: string
                type: array
            type: object
        required:
        - spec
        title: Application
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: classifications.transship.dev
spec:
  group: transship.dev
  names:
    categories:
    - transship
    kind: Classification
    plural: classifications
    singular: classification
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.classification
      name: Class
      type: string
    - jsonPath: .spec.sequence
      name: Sequence
      type: integer
    - jsonPath: .status.accepted
      name: Accepted
      type: boolean
    - jsonPath: .status.reason
      name: Reason
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          The latest classification event for the application of the same name. Deleting
          it lifts nothing
        properties:
          metadata:
            properties:
              name:
                maxLength: 180
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
            type: object
          spec:
            properties:
              classification:
                description: The name or an alias of a PlacementPolicy.
                maxLength: 63
                minLength: 1
                type: string
              sequence:
                description: "Orders events: a lower one than the highest so far is ignored."
                format: uint64
                maximum: 9007199254740991.0
                minimum: 0.0
                nullable: true
                type: integer
              time:
                description: When the event was stored. It dates the event if the hub is ever restored.
                format: date-time
                nullable: true
                type: string
            required:
            - classification
            type: object
            x-kubernetes-validations:
            - message: an event with a higher sequence is stored already
              rule: "!has(oldSelf.sequence) || !has(self.sequence) || self.sequence >= oldSelf.sequence"
          status:
            nullable: true
            properties:
              accepted:
                default: false
                type: boolean
              observedGeneration:
                default: 0
                description: The generation that this status speaks of.
                format: int64
                type: integer
              reason:
                default: ""
                type: string
            type: object
        required:
        - spec
        title: Classification
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: migrations.transship.dev
spec:
  group: transship.dev
  names:
    categories:
    - transship
    kind: Migration
    plural: migrations
    singular: migration
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.application
      name: Application
      type: string
    - jsonPath: .status.to
      name: To
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.step
      name: Step
      type: string
    - jsonPath: .status.reason
      name: Reason
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: One move of an application
        properties:
          spec:
            properties:
              abort:
                description: Roll the move back, unless it has cut over.
                type: boolean
              application:
                maxLength: 180
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              deploy:
                description: "Set by `transship deploy`: the application runs nowhere yet, and its snapshot comes from the user."
                nullable: true
                properties:
                  demand:
                    default: []
                    items:
                      description: Pods that are alike.
                      properties:
                        affinity:
                          description: Required pod affinity.
                          items:
                            description: Some pods, and the node label within whose value they count as near.
                            properties:
                              namespaces:
                                description: "Empty: the namespace of the pod that has the term. `*` stands for all."
                                items:
                                  type: string
                                type: array
                              selector:
                                default: {}
                                description: Selects by labels. An empty selector selects everything.
                                properties:
                                  matchExpressions:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        operator:
                                          enum:
                                          - In
                                          - NotIn
                                          - Exists
                                          - DoesNotExist
                                          - Gt
                                          - Lt
                                          type: string
                                        values:
                                          items:
                                            type: string
                                          type: array
                                      required:
                                      - key
                                      - operator
                                      type: object
                                    type: array
                                  matchLabels:
                                    additionalProperties:
                                      type: string
                                    type: object
                                type: object
                              topologyKey:
                                default: ""
                                type: string
                            type: object
                          type: array
                        antiAffinity:
                          description: Required pod anti-affinity.
                          items:
                            description: Some pods, and the node label within whose value they count as near.
                            properties:
                              namespaces:
                                description: "Empty: the namespace of the pod that has the term. `*` stands for all."
                                items:
                                  type: string
                                type: array
                              selector:
                                default: {}
                                description: Selects by labels. An empty selector selects everything.
                                properties:
                                  matchExpressions:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        operator:
                                          enum:
                                          - In
                                          - NotIn
                                          - Exists
                                          - DoesNotExist
                                          - Gt
                                          - Lt
                                          type: string
                                        values:
                                          items:
                                            type: string
                                          type: array
                                      required:
                                      - key
                                      - operator
                                      type: object
                                    type: array
                                  matchLabels:
                                    additionalProperties:
                                      type: string
                                    type: object
                                type: object
                              topologyKey:
                                default: ""
                                type: string
                            type: object
                          type: array
                        containers:
                          description: What `requests` comes from. Given where a LimitRange could change them.
                          nullable: true
                          properties:
                            init:
                              description: In order.
                              items:
                                properties:
                                  requests:
                                    additionalProperties:
                                      minimum: 0.0
                                      pattern: >-
                                        ^\+?([0-9]{1,19}(\.[0-9]{0,12})?|\.[0-9]{1,12})([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                                      x-kubernetes-int-or-string: true
                                    default: {}
                                    type: object
                                  sidecar:
                                    description: "It keeps running: `restartPolicy: Always`."
                                    type: boolean
                                type: object
                              type: array
                            main:
                              default: []
                              items:
                                additionalProperties:
                                  minimum: 0.0
                                  pattern: >-
                                    ^\+?([0-9]{1,19}(\.[0-9]{0,12})?|\.[0-9]{1,12})([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                                  x-kubernetes-int-or-string: true
                                type: object
                              type: array
                            overhead:
                              additionalProperties:
                                minimum: 0.0
                                pattern: >-
                                  ^\+?([0-9]{1,19}(\.[0-9]{0,12})?|\.[0-9]{1,12})([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                                x-kubernetes-int-or-string: true
                              type: object
                            podLimits:
                              additionalProperties:
                                minimum: 0.0
                                pattern: >-
                                  ^\+?([0-9]{1,19}(\.[0-9]{0,12})?|\.[0-9]{1,12})([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                                x-kubernetes-int-or-string: true
                              description: They stand in only where nothing else asks for the resource.
                              type: object
                            podRequests:
                              additionalProperties:
                                minimum: 0.0
                                pattern: >-
                                  ^\+?([0-9]{1,19}(\.[0-9]{0,12})?|\.[0-9]{1,12})([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                                x-kubernetes-int-or-string: true
                              type: object
                          type: object
                        count:
                          format: uint32
                          minimum: 0.0
                          type: integer
                        hostPorts:
                          items:
                            format: uint16
                            maximum: 65535.0
                            minimum: 0.0
                            type: integer
                          type: array
                        labels:
                          additionalProperties:
                            type: string
                          type: object
                        name:
                          description: The workload, for messages.
                          type: string
                        namespace:
                          type: string
                        nodeAffinity:
                          description: "Required node affinity: a node must match one of these, if there are any."
                          items:
                            description: Selects by labels. An empty selector selects everything.
                            properties:
                              matchExpressions:
                                items:
                                  properties:
                                    key:
                                      type: string
                                    operator:
                                      enum:
                                      - In
                                      - NotIn
                                      - Exists
                                      - DoesNotExist
                                      - Gt
                                      - Lt
                                      type: string
                                    values:
                                      items:
                                        type: string
                                      type: array
                                  required:
                                  - key
                                  - operator
                                  type: object
                                type: array
                              matchLabels:
                                additionalProperties:
                                  type: string
                                type: object
                            type: object
                          type: array
                        nodeSelector:
                          additionalProperties:
                            type: string
                          type: object
                        requests:
                          additionalProperties:
                            minimum: 0.0
                            pattern: >-
                              ^\+?([0-9]{1,19}(\.[0-9]{0,12})?|\.[0-9]{1,12})([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                            x-kubernetes-int-or-string: true
                          description: The effective request of one pod, without the defaults of a LimitRange.
                          type: object
                        spread:
                          description: Topology spread constraints with `DoNotSchedule`.
                          items:
                            properties:
                              maxSkew:
                                default: 0
                                format: uint32
                                minimum: 0.0
                                type: integer
                              minDomains:
                                format: uint32
                                minimum: 0.0
                                type: integer
                              selector:
                                default: {}
                                description: Selects by labels. An empty selector selects everything.
                                properties:
                                  matchExpressions:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        operator:
                                          enum:
                                          - In
                                          - NotIn
                                          - Exists
                                          - DoesNotExist
                                          - Gt
                                          - Lt
                                          type: string
                                        values:
                                          items:
                                            type: string
                                          type: array
                                      required:
                                      - key
                                      - operator
                                      type: object
                                    type: array
                                  matchLabels:
                                    additionalProperties:
                                      type: string
                                    type: object
                                type: object
                              topologyKey:
                                default: ""
                                type: string
                            type: object
                          type: array
                        tolerations:
                          items:
                            properties:
                              effect:
                                description: "Absent: every effect."
                                enum:
                                - NoSchedule
                                - PreferNoSchedule
                                - NoExecute
                                - null
                                nullable: true
                                type: string
                              key:
                                description: "Empty with the operator `Exists`: every key."
                                type: string
                              operator:
                                description: "`Equal`, the default, or `Exists`."
                                pattern: ^(Equal|Exists)?$
                                type: string
                              value:
                                type: string
                            type: object
                          type: array
                        traffic:
                          description: What one pod sends.
                          properties:
                            internet:
                              default: "0"
                              minimum: 0.0
                              nullable: true
                              pattern: >-
                                ^\+?([0-9]{1,19}(\.[0-9]{0,12})?|\.[0-9]{1,12})([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                              x-kubernetes-int-or-string: true
                            otherRegion:
                              default: "0"
                              minimum: 0.0
                              nullable: true
                              pattern: >-
                                ^\+?([0-9]{1,19}(\.[0-9]{0,12})?|\.[0-9]{1,12})([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                              x-kubernetes-int-or-string: true
                            otherZone:
                              default: "0"
                              minimum: 0.0
                              nullable: true
                              pattern: >-
                                ^\+?([0-9]{1,19}(\.[0-9]{0,12})?|\.[0-9]{1,12})([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                              x-kubernetes-int-or-string: true
                            sameZone:
                              default: "0"
                              minimum: 0.0
                              nullable: true
                              pattern: >-
                                ^\+?([0-9]{1,19}(\.[0-9]{0,12})?|\.[0-9]{1,12})([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                              x-kubernetes-int-or-string: true
                          type: object
                        volumes:
                          description: The volumes of the whole group.
                          items:
                            properties:
                              class:
                                description: "The storage class. Empty: the cluster's default."
                                type: string
                              size:
                                default: "0"
                                minimum: 0.0
                                nullable: true
                                pattern: >-
                                  ^\+?([0-9]{1,19}(\.[0-9]{0,12})?|\.[0-9]{1,12})([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                                x-kubernetes-int-or-string: true
                            type: object
                          type: array
                      required:
                      - count
                      type: object
                    maxItems: 2000
                    type: array
                  stateful:
                    description: They have volumes, Jobs or a StatefulSet.
                    type: boolean
                type: object
              dryRun:
                description: Only seal and check, and say what would happen.
                type: boolean
              to:
                description: "The whole new placement. Absent: the best clusters other than the primary."
                items:
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  type: string
                maxItems: 100
                type: array
            required:
            - application
            type: object
            x-kubernetes-validations:
            - message: only abort can change; create another Migration
              rule: "self.application == oldSelf.application && (has(self.to) ? self.to : []) == (has(oldSelf.to) ? oldSelf.to : []) && (has(self.dryRun) && self.dryRun) == (has(oldSelf.dryRun) && oldSelf.dryRun) && has(self.deploy) == has(oldSelf.deploy)"
          status:
            nullable: true
            properties:
              cause:
                description: |-
                  Residency: it is where it may not be. Preference: its classification changed. Copies: their number changed.
                  Drain: a cluster's taint sends it away. Failover: a cluster fell silent. Return: that cluster is back.
                  Requirement: a cluster's facts have failed one for long enough. Deploy: a user brings it from manifests.
                  Saving: the bill falls. Burst: pods stay pending in its cluster. BurstReturn: that cluster has room again.
                  System: it goes along with the components that it is linked to.
                enum:
                - Residency
                - Preference
                - Copies
                - Drain
                - Requirement
                - Failover
                - Return
                - Manual
                - Deploy
                - Saving
                - Burst
                - BurstReturn
                - System
                - null
                nullable: true
                type: string
              code:
                enum:
                - Forbidden
                - UnknownCluster
                - Silent
                - NamespaceNotOpened
                - Tainted
                - RequirementUnmet
                - BadExpression
                - NoMatchingNode
                - NoRoom
                - Asked
                - NoSnapshot
                - StillLeaving
                - CheckFailed
                - NotReady
                - VerificationFailed
                - CopyFailed
                - DataRestricted
                - NoOperator
                - NoDestination
                - NotFound
                - Unmovable
                - GitOps
                - CopiesDiffer
                - Unconfirmed
                - NotSwitched
                - Queued
                - Paused
                - Pinned
                - Observing
                - HubSuspect
                - Superseded
                - Aborted
                - DryRun
                - Moved
                - Linked
                - Surveying
                - Rehearsing
                - Frozen
                - Unclassified
                - UnknownClassification
                - Conflict
                - Running
                - Stopped
                - Confirmed
                - ObjectsRemain
                - NoBlocker
                - NoSignal
                - Signalled
                - Invalid
                - Connected
                - NotJoined
                - FactsOnly
                - Revoked
                - Forgotten
                - null
                nullable: true
                type: string
              copy:
                description: How far the copy of its volumes has come.
                nullable: true
                properties:
                  checkedBytes:
                    default: 0
                    description: What has been read for checksums, on both sides.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  doneBytes:
                    default: 0
                    description: How much of that the destination has.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  files:
                    default: 0
                    format: uint64
                    minimum: 0.0
                    type: integer
                  receivedBytes:
                    default: 0
                    description: What has come through the relay.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  timeLeft:
                    maxLength: 40
                    nullable: true
                    pattern: ^([0-9]{1,12}(d|h|m|s|ms))+$
                    type: string
                  totalBytes:
                    default: 0
                    description: The size of the source's files.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  trouble:
                    description: What it waits for, or the last error of something that is tried again.
                    type: string
                type: object
              findings:
                description: All that a dry run has found. A real move shows its warnings.
                properties:
                  blockers:
                    items:
                      type: string
                    type: array
                  estimate:
                    description: For a dry run of a move that stops the application.
                    nullable: true
                    properties:
                      basis:
                        default: ""
                        description: What it rests on.
                        type: string
                      bytes:
                        default: 0
                        description: What would be copied.
                        format: uint64
                        minimum: 0.0
                        type: integer
                      copy:
                        default: 0s
                        description: How long the copy would take while the application runs.
                        maxLength: 40
                        pattern: ^([0-9]{1,12}(d|h|m|s|ms))+$
                        type: string
                      currency:
                        type: string
                      pause:
                        default: 0s
                        description: How long the application would run nowhere.
                        maxLength: 40
                        pattern: ^([0-9]{1,12}(d|h|m|s|ms))+$
                        type: string
                      price:
                        description: Absent if the source's prices do not say what traffic out of it costs.
                        maximum: 1000000000000.0
                        minimum: 0.0
                        nullable: true
                        type: number
                    type: object
                  moves:
                    description: The objects that travel.
                    items:
                      type: string
                    type: array
                  rewritten:
                    description: What maps and overrides change in a destination.
                    items:
                      type: string
                    type: array
                  stays:
                    description: The objects that remain in the source, and why.
                    items:
                      type: string
                    type: array
                  warnings:
                    items:
                      type: string
                    type: array
                type: object
              from:
                default: []
                items:
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  type: string
                type: array
              phase:
                default: Pending
                enum:
                - Pending
                - Running
                - Blocked
                - Succeeded
                - RolledBack
                type: string
              quotes:
                default: []
                description: The best ten, best first.
                items:
                  description: What a cluster's bill rises by when it takes the application.
                  properties:
                    added:
                      description: The same nodes, by pool.
                      items:
                        description: Nodes of one pool.
                        properties:
                          count:
                            format: uint32
                            minimum: 0.0
                            type: integer
                          hourly:
                            description: "Of all of them together. Absent: not known."
                            maximum: 1000000000000.0
                            minimum: 0.0
                            nullable: true
                            type: number
                          pool:
                            type: string
                        required:
                        - count
                        - pool
                        type: object
                      type: array
                    cluster:
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    currency:
                      type: string
                    hourly:
                      description: >-
                        The value of the cluster's formula. Absent if it needs a price that is not
                        known.
                      maximum: 1000000000000.0
                      minimum: 0.0
                      nullable: true
                      type: number
                    impactPercent:
                      description: >-
                        The impact factor, load ÷ `maxLoad`, where it is above 100%. It steers the
                        ranking and is not in `hourly`.
                      format: uint32
                      minimum: 0.0
                      nullable: true
                      type: integer
                    loadPercent:
                      description: The fullest resource afterwards, of all that the cluster can grow to.
                      format: uint32
                      minimum: 0.0
                      type: integer
                    newNodes:
                      description: Nodes that the autoscaler would add.
                      format: uint32
                      minimum: 0.0
                      type: integer
                    parts:
                      description: What `hourly` is made of.
                      properties:
                        compute:
                          default: 0.0
                          description: Nodes, or shares of them, and whatever else is neither volumes nor traffic.
                          maximum: 1000000000000.0
                          minimum: 0.0
                          type: number
                        traffic:
                          default: 0.0
                          maximum: 1000000000000.0
                          minimum: 0.0
                          type: number
                        volumes:
                          default: 0.0
                          maximum: 1000000000000.0
                          minimum: 0.0
                          type: number
                      type: object
                    preferred:
                      type: boolean
                    present:
                      description: The application is there already, so the bill does not rise.
                      type: boolean
                    private:
                      description: The cluster quoted for itself, and told only the price.
                      type: boolean
                    score:
                      description: "Absent: the quote ranks by `hourly` and the impact factor."
                      nullable: true
                      properties:
                        bill:
                          default: 0
                          description: "`hourly`."
                          format: int64
                          type: integer
                        crowding:
                          default: 0
                          description: What the impact factor adds.
                          format: int64
                          type: integer
                        roomLeft:
                          default: 0
                          description: What the room that stays free on the added nodes is worth to them.
                          format: int64
                          type: integer
                        roomUsed:
                          default: 0
                          description: >-
                            What the free room that the pods take on present nodes would be worth to later
                            applications.
                          format: int64
                          type: integer
                        stranding:
                          default: 0
                          description: |-
                            Room that later pods can no longer use: memory without a core beside it, or a cluster's last room that holds no
                            whole application. Below zero, the pods use such room.
                          format: int64
                          type: integer
                        total:
                          default: 0
                          format: int64
                          type: integer
                      type: object
                    unpriced:
                      description: The prices that are needed and not known.
                      items:
                        type: string
                      type: array
                  required:
                  - cluster
                  - currency
                  - loadPercent
                  - newNodes
                  - preferred
                  type: object
                type: array
              reason:
                description: Why it waits, or why it ended as it did.
                type: string
              refusals:
                default: []
                items:
                  description: The clusters that were refused for one reason.
                  properties:
                    clusters:
                      description: The first ten.
                      items:
                        properties:
                          cluster:
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            type: string
                          message:
                            type: string
                        required:
                        - cluster
                        - message
                        type: object
                      type: array
                    count:
                      format: uint32
                      minimum: 0.0
                      type: integer
                    reason:
                      enum:
                      - Forbidden
                      - UnknownCluster
                      - Silent
                      - NamespaceNotOpened
                      - Tainted
                      - RequirementUnmet
                      - BadExpression
                      - NoMatchingNode
                      - NoRoom
                      - Asked
                      - NoSnapshot
                      - StillLeaving
                      - CheckFailed
                      - NotReady
                      - VerificationFailed
                      - CopyFailed
                      - DataRestricted
                      - NoOperator
                      - NoDestination
                      - NotFound
                      - Unmovable
                      - GitOps
                      - CopiesDiffer
                      - Unconfirmed
                      - NotSwitched
                      - Queued
                      - Paused
                      - Pinned
                      - Observing
                      - HubSuspect
                      - Superseded
                      - Aborted
                      - DryRun
                      - Moved
                      - Linked
                      - Surveying
                      - Rehearsing
                      - Frozen
                      - Unclassified
                      - UnknownClassification
                      - Conflict
                      - Running
                      - Stopped
                      - Confirmed
                      - ObjectsRemain
                      - NoBlocker
                      - NoSignal
                      - Signalled
                      - Invalid
                      - Connected
                      - NotJoined
                      - FactsOnly
                      - Revoked
                      - Forgotten
                      type: string
                  required:
                  - clusters
                  - count
                  - reason
                  type: object
                type: array
              step:
                enum:
                - Plan
                - Snapshot
                - Check
                - Copy
                - Stop
                - FinalCopy
                - Start
                - Ready
                - Verify
                - CutOver
                - Switch
                - Drain
                - Retire
                - Confirm
                - RollBack
                - null
                nullable: true
                type: string
              steps:
                default: []
                items:
                  properties:
                    finished:
                      format: date-time
                      nullable: true
                      type: string
                    name:
                      enum:
                      - Plan
                      - Snapshot
                      - Check
                      - Copy
                      - Stop
                      - FinalCopy
                      - Start
                      - Ready
                      - Verify
                      - CutOver
                      - Switch
                      - Drain
                      - Retire
                      - Confirm
                      - RollBack
                      type: string
                    started:
                      format: date-time
                      type: string
                  required:
                  - name
                  - started
                  type: object
                type: array
              to:
                default: []
                items:
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  type: string
                type: array
              upload:
                description: Set while a deployment waits for its snapshot.
                nullable: true
                properties:
                  application:
                    description: The application in the member clusters, which the seal names.
                    properties:
                      name:
                        maxLength: 180
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      namespace:
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    - namespace
                    type: object
                  recipients:
                    description: The only clusters that it may be sealed for.
                    items:
                      properties:
                        cluster:
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        keys:
                          description: >-
                            An agent's public keys. The anchor lasts as long as the join and vouches for
                            the other two, which rotate.
                          properties:
                            anchor:
                              description: Its fingerprint is what peers pin.
                              type: string
                            endorsement:
                              description: The anchor's signature over the other two.
                              type: string
                            sealing:
                              description: The X25519 key, in base64url, that snapshots are sealed to.
                              type: string
                            signing:
                              description: Signs bearer tokens, reports and snapshots.
                              type: string
                          required:
                          - anchor
                          - endorsement
                          - sealing
                          - signing
                          type: object
                        reads:
                          description: "True: it can open the objects. False: it learns only their digest, to compare its own copy with."
                          type: boolean
                      required:
                      - cluster
                      - keys
                      - reads
                      type: object
                    type: array
                  snapshot:
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - application
                - recipients
                - snapshot
                type: object
            type: object
        required:
        - spec
        title: Migration
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: datareleases.transship.dev
spec:
  group: transship.dev
  names:
    categories:
    - transship
    kind: DataRelease
    plural: datareleases
    singular: datarelease
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.until
      name: Until
      type: string
    - jsonPath: .spec.reason
      name: Reason
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Releases the restricted data of the application of the same name
        properties:
          metadata:
            properties:
              name:
                maxLength: 180
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
            type: object
          spec:
            properties:
              reason:
                description: For the audit trail.
                maxLength: 500
                minLength: 1
                type: string
              until:
                description: |-
                  An `until` from the Application's `status.restrictedData`. It releases that entry and the earlier ones, and can
                  never count for a later restriction.
                format: date-time
                type: string
            required:
            - reason
            - until
            type: object
        required:
        - spec
        title: DataRelease
        type: object
    served: true
    storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: webhooks.transship.dev
spec:
  group: transship.dev
  names:
    categories:
    - transship
    kind: Webhook
    plural: webhooks
    singular: webhook
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.namespaces
      name: Namespaces
      type: string
    - jsonPath: .spec.allNamespaces
      name: All
      type: boolean
    - jsonPath: .spec.phaseEvents
      name: Events
      type: boolean
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A receiver of cut-over calls and of Migrations' phases
        properties:
          metadata:
            properties:
              name:
                maxLength: 180
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
            type: object
          spec:
            properties:
              allNamespaces:
                type: boolean
              ca:
                description: >-
                  The only authorities that are trusted for it, in PEM. The default is those of
                  the hub's system.
                maxLength: 100000
                nullable: true
                type: string
              namespaces:
                description: The hub namespaces whose Applications may use it.
                items:
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  type: string
                maxItems: 1000
                type: array
              phaseEvents:
                description: Send it an event for every change of a Migration's phase in those namespaces.
                type: boolean
              plainHttp:
                description: Allows a `url` that begins with `http://`.
                type: boolean
              secret:
                description: >-
                  A Secret in the hub's namespace. Each of its entries is a key, written
                  `whsec_BASE64`, and each signs every call.
                maxLength: 253
                pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                type: string
              timeout:
                description: >-
                  How long the receiver has to answer. The default is 30s, and more than 5m
                  counts as 5m.
                maxLength: 40
                nullable: true
                pattern: ^([0-9]{1,12}(d|h|m|s|ms))+$
                type: string
              url:
                description: Where calls are posted. Redirects are not followed.
                maxLength: 2000
                pattern: ^https?://\S+$
                type: string
            required:
            - secret
            - url
            type: object
            x-kubernetes-validations:
            - message: the url must begin with https://, unless plainHttp is true
              rule: self.url.startsWith('https://') || (has(self.plainHttp) && self.plainHttp)
            - message: "give either namespaces or allNamespaces: true"
              rule: >-
                (has(self.namespaces) && size(self.namespaces) > 0) != (has(self.allNamespaces)
                && self.allNamespaces)
        required:
        - spec
        title: Webhook
        type: object
    served: true
    storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: systems.transship.dev
spec:
  group: transship.dev
  names:
    categories:
    - transship
    kind: System
    plural: systems
    shortNames:
    - tssystem
    singular: system
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.clusters
      name: Clusters
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].message
      name: Reason
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Connected applications, which are placed, moved and regulated together
        properties:
          metadata:
            properties:
              name:
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
            type: object
          spec:
            description: >-
              Applications that call each other, and so are placed, moved and regulated
              together.
            properties:
              components:
                items:
                  description: An existing Application, or an object that the System deploys as one.
                  properties:
                    application:
                      description: An Application in the System's namespace.
                      maxLength: 180
                      nullable: true
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    classification:
                      description: The classification that it is deployed under. Later ones come as events.
                      nullable: true
                      type: string
                    confirmed:
                      description: Guesses, such as `Deployment/db`, that you know to be its operator's work.
                      items:
                        type: string
                      maxItems: 100
                      type: array
                    extras:
                      description: "What is deployed with the manifest, such as its ConfigMap. No Secret: the hub can read a System."
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      maxItems: 20
                      type: array
                    manifest:
                      description: >-
                        A workload or an operator's custom resource. With `recipe`, it is a merge patch
                        of the recipe's manifest.
                      nullable: true
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    name:
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    onStop:
                      description: "What is done to it while it has a stop signal. Absent: nothing."
                      nullable: true
                      properties:
                        configMap:
                          description: A value to set in a ConfigMap of the component's namespace.
                          nullable: true
                          properties:
                            key:
                              maxLength: 253
                              minLength: 1
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              maxLength: 180
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            value:
                              type: string
                          required:
                          - key
                          - name
                          - value
                          type: object
                        patch:
                          description: A merge patch of its workloads' spec, labels or annotations.
                          nullable: true
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        scale:
                          description: The replicas that its workloads are scaled to.
                          format: uint32
                          minimum: 0.0
                          nullable: true
                          type: integer
                        suspend:
                          description: Suspends its CronJobs and Jobs.
                          type: boolean
                      type: object
                    position:
                      description: Where the console draws it.
                      nullable: true
                      properties:
                        x:
                          format: int32
                          type: integer
                        "y":
                          format: int32
                          type: integer
                      required:
                      - x
                      - "y"
                      type: object
                    recipe:
                      description: The Recipe that its manifest begins from.
                      maxLength: 180
                      nullable: true
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    rejected:
                      description: Guesses that you know to be somebody else's.
                      items:
                        type: string
                      maxItems: 100
                      type: array
                  required:
                  - name
                  type: object
                maxItems: 50
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              links:
                items:
                  description: "`from` calls `to`, so `from` is upstream and `to` is its dependency."
                  properties:
                    from:
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    port:
                      description: The TCP port of the link's Service.
                      format: uint16
                      maximum: 65535.0
                      minimum: 1.0
                      type: integer
                    replies:
                      description: The bytes a second that `to` answers with.
                      minimum: 0.0
                      nullable: true
                      pattern: >-
                        ^\+?([0-9]{1,19}(\.[0-9]{0,12})?|\.[0-9]{1,12})([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                      x-kubernetes-int-or-string: true
                    service:
                      description: The Service's name. The default is `SYSTEM-TO`.
                      maxLength: 63
                      nullable: true
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    targetPort:
                      description: The pods' port. The default is `port`.
                      format: uint16
                      maximum: 65535.0
                      minimum: 1.0
                      nullable: true
                      type: integer
                    to:
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    traffic:
                      description: The bytes a second that `from` sends, such as `2Mi`.
                      minimum: 0.0
                      nullable: true
                      pattern: >-
                        ^\+?([0-9]{1,19}(\.[0-9]{0,12})?|\.[0-9]{1,12})([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                      x-kubernetes-int-or-string: true
                  required:
                  - from
                  - port
                  - to
                  type: object
                maxItems: 200
                type: array
            required:
            - components
            type: object
            x-kubernetes-validations:
            - message: a link leads to no component
              messageExpression: "'a link leads to %s, which is no component'.format([self.links.filter(l, !self.components.exists(c, c.name == l.to))[0].to])"
              rule: "!has(self.links) || self.links.all(l, self.components.exists(c, c.name == l.to))"
            - message: a link comes from no component
              messageExpression: "'a link comes from %s, which is no component'.format([self.links.filter(l, !self.components.exists(c, c.name == l.from))[0].from])"
              rule: "!has(self.links) || self.links.all(l, self.components.exists(c, c.name == l.from))"
          status:
            nullable: true
            properties:
              clusters:
                default: []
                description: Where its components run.
                items:
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  type: string
                type: array
              components:
                default: []
                items:
                  properties:
                    application:
                      maxLength: 180
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    cluster:
                      description: Where it runs.
                      maxLength: 63
                      nullable: true
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    detail:
                      type: string
                    health:
                      description: "Pending: not deployed yet. Paused: stopped for a move or by a restriction. Unknown: its cluster does not say."
                      enum:
                      - Healthy
                      - Unhealthy
                      - Upgrading
                      - Paused
                      - Pending
                      - Unknown
                      type: string
                    name:
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    planned:
                      description: A component's place in the plan, and the question that the plan answers.
                      nullable: true
                      properties:
                        after:
                          description: The components that must have moved before it does.
                          items:
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            type: string
                          type: array
                        classification:
                          maxLength: 63
                          nullable: true
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                        cluster:
                          description: "Absent: there is no plan."
                          maxLength: 63
                          nullable: true
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        request:
                          description: The UID of the user's Migration that the plan has taken into account.
                          nullable: true
                          type: string
                      type: object
                    recoveringSince:
                      description: When its action was undone, until it is healthy again.
                      format: date-time
                      nullable: true
                      type: string
                    secondaries:
                      description: What its operator has made, and the evidence.
                      items:
                        description: An object that is, or may be, made by the operator of a component.
                        properties:
                          certainty:
                            description: |-
                              Owned: by an owner reference. Guessed: by its score alone, so it is only watched. Verified: it answered along a link.
                              Confirmed: a user said so.
                            enum:
                            - Owned
                            - Guessed
                            - Verified
                            - Confirmed
                            type: string
                          cluster:
                            description: Absent in an agent's report.
                            maxLength: 63
                            nullable: true
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            type: string
                          evidence:
                            description: >-
                              The score with its factors and its threshold, or the owner reference, and what
                              verified it.
                            type: string
                          object:
                            description: Such as `Deployment/db`.
                            type: string
                          workload:
                            description: Whether it runs pods.
                            type: boolean
                        required:
                        - certainty
                        - evidence
                        - object
                        type: object
                      type: array
                    stoppedBy:
                      description: The components that it has a stop signal for.
                      items:
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                      type: array
                  required:
                  - application
                  - health
                  - name
                  type: object
                type: array
              conditions:
                default: []
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    reason:
                      enum:
                      - Forbidden
                      - UnknownCluster
                      - Silent
                      - NamespaceNotOpened
                      - Tainted
                      - RequirementUnmet
                      - BadExpression
                      - NoMatchingNode
                      - NoRoom
                      - Asked
                      - NoSnapshot
                      - StillLeaving
                      - CheckFailed
                      - NotReady
                      - VerificationFailed
                      - CopyFailed
                      - DataRestricted
                      - NoOperator
                      - NoDestination
                      - NotFound
                      - Unmovable
                      - GitOps
                      - CopiesDiffer
                      - Unconfirmed
                      - NotSwitched
                      - Queued
                      - Paused
                      - Pinned
                      - Observing
                      - HubSuspect
                      - Superseded
                      - Aborted
                      - DryRun
                      - Moved
                      - Linked
                      - Surveying
                      - Rehearsing
                      - Frozen
                      - Unclassified
                      - UnknownClassification
                      - Conflict
                      - Running
                      - Stopped
                      - Confirmed
                      - ObjectsRemain
                      - NoBlocker
                      - NoSignal
                      - Signalled
                      - Invalid
                      - Connected
                      - NotJoined
                      - FactsOnly
                      - Revoked
                      - Forgotten
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
              links:
                default: []
                items:
                  properties:
                    bound:
                      description: Its Service leads to the pods of `to`, from where `from` runs.
                      type: boolean
                    detail:
                      type: string
                    from:
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    nodePort:
                      description: Where other clusters reach it, in the cluster of `to`.
                      format: uint16
                      maximum: 65535.0
                      minimum: 0.0
                      nullable: true
                      type: integer
                    parted:
                      description: Its ends are in different clusters.
                      type: boolean
                    port:
                      format: uint16
                      maximum: 65535.0
                      minimum: 0.0
                      type: integer
                    service:
                      description: The name under which `from` finds `to`.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    to:
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                  required:
                  - bound
                  - from
                  - port
                  - service
                  - to
                  type: object
                type: array
              observedGeneration:
                format: int64
                nullable: true
                type: integer
              quote:
                description: What the last plan added to the bill.
                nullable: true
                properties:
                  currency:
                    default: ""
                    type: string
                  nodes:
                    default: 0.0
                    maximum: 1000000000000.0
                    minimum: 0.0
                    type: number
                  traffic:
                    default: 0.0
                    maximum: 1000000000000.0
                    minimum: 0.0
                    type: number
                  unpriced:
                    items:
                      type: string
                    type: array
                type: object
              refusal:
                description: Why some component cannot go where it should.
                nullable: true
                properties:
                  code:
                    enum:
                    - Forbidden
                    - UnknownCluster
                    - Silent
                    - NamespaceNotOpened
                    - Tainted
                    - RequirementUnmet
                    - BadExpression
                    - NoMatchingNode
                    - NoRoom
                    - Asked
                    - NoSnapshot
                    - StillLeaving
                    - CheckFailed
                    - NotReady
                    - VerificationFailed
                    - CopyFailed
                    - DataRestricted
                    - NoOperator
                    - NoDestination
                    - NotFound
                    - Unmovable
                    - GitOps
                    - CopiesDiffer
                    - Unconfirmed
                    - NotSwitched
                    - Queued
                    - Paused
                    - Pinned
                    - Observing
                    - HubSuspect
                    - Superseded
                    - Aborted
                    - DryRun
                    - Moved
                    - Linked
                    - Surveying
                    - Rehearsing
                    - Frozen
                    - Unclassified
                    - UnknownClassification
                    - Conflict
                    - Running
                    - Stopped
                    - Confirmed
                    - ObjectsRemain
                    - NoBlocker
                    - NoSignal
                    - Signalled
                    - Invalid
                    - Connected
                    - NotJoined
                    - FactsOnly
                    - Revoked
                    - Forgotten
                    type: string
                  message:
                    type: string
                required:
                - code
                - message
                type: object
              site:
                description: >-
                  The workload namespace and environment. They are fixed when the hub first sees
                  the System.
                nullable: true
                properties:
                  environment:
                    maxLength: 30
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                  namespace:
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - environment
                - namespace
                type: object
              wired:
                description: >-
                  The clusters that may have one of its Services or actions. Each is stored
                  before it gets an order.
                items:
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  type: string
                type: array
            type: object
        required:
        - spec
        title: System
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: recipes.transship.dev
spec:
  group: transship.dev
  names:
    categories:
    - transship
    kind: Recipe
    plural: recipes
    singular: recipe
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.manifest.kind
      name: Kind
      type: string
    - jsonPath: .spec.description
      name: Description
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A manifest that components of Systems can begin from
        properties:
          metadata:
            properties:
              name:
                maxLength: 180
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
            type: object
          spec:
            properties:
              description:
                maxLength: 1000
                type: string
              manifest:
                description: A workload or an operator's custom resource.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              operator:
                description: How a cluster's owner installs its operator. Transship never does.
                nullable: true
                properties:
                  chart:
                    description: A chart's name in `repository`, or an `oci://` reference.
                    type: string
                  namespace:
                    maxLength: 63
                    nullable: true
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                  release:
                    description: The name of the Helm release. The default is the Recipe's.
                    maxLength: 63
                    nullable: true
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                  repository:
                    nullable: true
                    type: string
                  values:
                    nullable: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  version:
                    nullable: true
                    type: string
                required:
                - chart
                type: object
              port:
                description: The port that links to it usually have.
                format: uint16
                maximum: 65535.0
                minimum: 1.0
                nullable: true
                type: integer
            required:
            - manifest
            type: object
        required:
        - spec
        title: Recipe
        type: object
    served: true
    storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: kindschemas.transship.dev
spec:
  group: transship.dev
  names:
    categories:
    - transship
    kind: KindSchema
    plural: kindschemas
    singular: kindschema
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.firstFor
      name: For
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          The schema of a custom kind, named by its digest. The hub deletes it when no
          cluster lists it
        properties:
          spec:
            properties:
              firstFor:
                description: The kind that it first came for. Others may have the same schema.
                type: string
              gzip:
                description: The CRD's `openAPIV3Schema`, as compressed JSON.
                format: byte
                type: string
            required:
            - firstFor
            - gzip
            type: object
        required:
        - spec
        title: KindSchema
        type: object
    served: true
    storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: parcels.transship.dev
spec:
  group: transship.dev
  names:
    categories:
    - transship
    kind: Parcel
    plural: parcels
    singular: parcel
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          A piece of sealed manifests on their way to a cluster. The hub cannot read it,
          and deletes it after use
        properties:
          spec:
            properties:
              sealed:
                format: byte
                type: string
            required:
            - sealed
            type: object
        required:
        - spec
        title: Parcel
        type: object
    served: true
    storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: fleets.transship.dev
spec:
  group: transship.dev
  names:
    categories:
    - transship
    kind: Fleet
    plural: fleets
    singular: fleet
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.url
      name: Hub
      type: string
    - jsonPath: .spec.pause.until
      name: Paused until
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: The fleet as a whole. The hub creates the only one, named default
        properties:
          spec:
            default: {}
            properties:
              pause:
                description: While it lasts no move begins. Running moves finish, and stop deadlines run on.
                nullable: true
                properties:
                  reason:
                    maxLength: 500
                    type: string
                  until:
                    format: date-time
                    type: string
                required:
                - until
                type: object
              rebalancing:
                description: The limits on rebalancing. It moves only applications that have opted in.
                properties:
                  coolDown:
                    description: How long an application stays after any move. The default is 6h.
                    maxLength: 40
                    nullable: true
                    pattern: ^([0-9]{1,12}(d|h|m|s|ms))+$
                    type: string
                  minSaving:
                    description: What a move must save an hour. The default is 0.01.
                    maximum: 1000000000000.0
                    minimum: 0.0
                    nullable: true
                    type: number
                  movesPerDay:
                    description: How many may begin within any 24 hours. The default is 10.
                    format: uint32
                    maximum: 1000.0
                    minimum: 0.0
                    nullable: true
                    type: integer
                  payback:
                    description: >-
                      How soon the saving must have paid for the transfer of volumes. The default is
                      7d.
                    maxLength: 40
                    nullable: true
                    pattern: ^([0-9]{1,12}(d|h|m|s|ms))+$
                    type: string
                  steadyFor:
                    description: How long a saving must have lasted before it is taken. The default is 5m.
                    maxLength: 40
                    nullable: true
                    pattern: ^([0-9]{1,12}(d|h|m|s|ms))+$
                    type: string
                  window:
                    description: "When moves may begin, in UTC, like 22:00-06:00. Absent: always."
                    nullable: true
                    pattern: ^([01][0-9]|2[0-3]):[0-5][0-9]-([01][0-9]|2[0-3]):[0-5][0-9]$
                    type: string
                type: object
            type: object
          status:
            nullable: true
            properties:
              ca:
                description: The PEM certificates that agents trust the hub by, if they are private.
                nullable: true
                type: string
              namespace:
                default: ""
                description: The hub's own namespace, which holds its Lease and the snapshots.
                type: string
              observing:
                description: The hub records what it would do and moves nothing.
                type: boolean
              planner:
                default: ""
                description: The replica that plans.
                type: string
              savings:
                description: What moves could save, by currency. `transship savings` lists them.
                items:
                  description: The savings in one currency. It names no application and no cluster.
                  properties:
                    currency:
                      type: string
                    hourly:
                      maximum: 1000000000000.0
                      minimum: 0.0
                      type: number
                  required:
                  - currency
                  - hourly
                  type: object
                type: array
              suspectsItself:
                description: >-
                  So many agents are missing at once that the fault may be the hub's. Nothing
                  fails over meanwhile.
                type: boolean
              url:
                description: Where agents reach the hub.
                nullable: true
                type: string
              version:
                default: ""
                type: string
            type: object
        required:
        - spec
        title: Fleet
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: auditsegments.transship.dev
spec:
  group: transship.dev
  names:
    categories:
    - transship
    kind: AuditSegment
    plural: auditsegments
    singular: auditsegment
  scope: Cluster
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A piece of the audit trail. Read it with `transship audit`
        properties:
          spec:
            properties:
              records:
                description: Each is one line of an export.
                items:
                  type: string
                type: array
            required:
            - records
            type: object
        required:
        - spec
        title: AuditSegment
        type: object
    served: true
    storage: true
