# Prometheus alert rules. docs/operations.md says what to do about each.
# Every hub replica serves the same gauges of the fleet, so the rules take their maximum.
groups:
  - name: transship-applications
    rules:
      # A minute covers the usual grace period of a pod, and the agent's report.
      - alert: TransshipStopOverdue
        expr: max by (application, cluster) (transship_application_stop_overdue_seconds) > 60
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.application }} may still run in {{ $labels.cluster }}, where it is forbidden"
          description: >-
            Its stop was due {{ $value | humanizeDuration }} ago and is not confirmed.
            `transship status {{ $labels.application }}` says what is missing.
      - alert: TransshipNotCleared
        expr: max by (application) (transship_application_uncleared_seconds) > 900
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.application }} is not cleared for its classification"
          description: >-
            It has waited for {{ $value | humanizeDuration }}.
            `transship status {{ $labels.application }}` says for what.
      # The reason may change while the move stays blocked, and must not begin the wait anew.
      - alert: TransshipMoveBlocked
        expr: max by (application) (transship_application_blocked) == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The move of {{ $labels.application }} is blocked
          description: "`transship status {{ $labels.application }}` gives the reason, and each cluster's refusal."
      - alert: TransshipMovesRollingBack
        expr: sum(increase(transship_moves_total{ending="RolledBack"}[30m])) >= 3
        labels:
          severity: warning
        annotations:
          summary: Moves keep being rolled back
          description: At least three were in half an hour. `transship audit --since 30m` names them, with the reasons.

  - name: transship-hub
    rules:
      - alert: TransshipNoPlanner
        expr: absent(transship_hub_leader == 1)
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: No hub replica plans, or none is scraped
          description: Applications run on, and no classification is acted on. Run `transship doctor`.
      - alert: TransshipManyClustersSilent
        expr: max(transship_hub_suspects_itself) == 1
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: At least half of the agents do not reach the hub
          description: The fault may be in the hub's address or certificate, so nothing fails over. Run `transship doctor`.
      - alert: TransshipClusterSilent
        expr: max by (cluster) (transship_cluster_silent) == 1 unless on () max(transship_hub_suspects_itself) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The agent of {{ $labels.cluster }} is not heard from
          description: Nothing moves into or out of that cluster. Run `transship-agent doctor` in its agent's pod.
      - alert: TransshipHubRequestsFailing
        expr: >-
          sum(rate(transship_hub_http_requests_total{code=~"5.."}[5m]))
          / sum(rate(transship_hub_http_requests_total[5m])) > 0.05
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The hub fails {{ $value | humanizePercentage }} of its requests
          description: The dashboard shows the routes, and the hub's log the causes.
      - alert: TransshipHubKubernetesFailing
        expr: >-
          sum without (outcome) (rate(transship_hub_kubernetes_calls_total{outcome=~"denied|failed"}[5m]))
          / sum without (outcome) (rate(transship_hub_kubernetes_calls_total[5m])) > 0.1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of a hub replica's calls to Kubernetes fail"
          description: Its API server is in trouble, or it lacks a right. Run `transship doctor`.

  # For the Prometheus that scrapes the agents.
  - name: transship-agent
    rules:
      - alert: TransshipAgentDisconnected
        expr: transship_agent_connected == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: An agent does not reach its hub
          description: It keeps its guards and deadlines, and gets no orders. Run `transship-agent doctor` in its pod.
      - alert: TransshipAgentOrdersFailing
        expr: transship_agent_orders_failing > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: An agent cannot carry out {{ $value }} of its orders
          description: It keeps trying. Its log names each application, with the cause.
      - alert: TransshipAgentClockWrong
        expr: abs(transship_agent_clock_offset_seconds) > 30
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: An agent's clock is {{ $value | humanizeDuration }} from the hub's
          description: Moves and deadlines allow for that; certificates and logs do not. Check the nodes' time service.
