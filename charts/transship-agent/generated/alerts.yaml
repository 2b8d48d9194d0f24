# Written by `cargo xtask generate`. Do not edit.
groups:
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
