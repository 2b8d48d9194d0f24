# For `promtool test rules`. Each case lists all that fires, so no other alert may.
rule_files: [../../../charts/transship-hub/files/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a stop is overdue after a minute, once for all replicas, until it is confirmed
    interval: 1m
    input_series:
      - &leader {series: 'transship_hub_leader{pod="a"}', values: 1x60}
      - {series: 'transship_application_stop_overdue_seconds{pod="a",application="shop/web",cluster="cloud"}', values: 30 90 stale}
      - {series: 'transship_application_stop_overdue_seconds{pod="b",application="shop/web",cluster="cloud"}', values: 29 89 stale}
    alert_rule_test:
      - {alertname: TransshipStopOverdue, eval_time: 0m}
      - alertname: TransshipStopOverdue
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical, application: shop/web, cluster: cloud}
            exp_annotations:
              summary: shop/web may still run in cloud, where it is forbidden
              description: Its stop was due 1m 30s ago and is not confirmed. `transship status shop/web` says what is missing.
      - {alertname: TransshipStopOverdue, eval_time: 2m}

  - name: waits are told after a quarter of an hour, also if their reason changes
    interval: 1m
    input_series:
      - *leader
      - {series: 'transship_application_uncleared_seconds{application="shop/web"}', values: 10+60x20}
      - {series: 'transship_application_blocked{application="shop/web",reason="NoDestination"}', values: 1x7 stale}
      - {series: 'transship_application_blocked{application="shop/web",reason="CheckFailed"}', values: _x8 1x12}
    promql_expr_test:
      - {expr: &firing 'count by (alertname, application, cluster, pod) (ALERTS{alertstate="firing"})', eval_time: 14m}
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="TransshipNotCleared",application="shop/web"}', value: 1}
          - {labels: '{alertname="TransshipMoveBlocked",application="shop/web"}', value: 1}

  - name: rollbacks are added over causes, and successes are not
    interval: 1m
    input_series:
      - *leader
      - {series: 'transship_moves_total{cause="Manual",ending="RolledBack"}', values: 0x30 1x20}
      - {series: 'transship_moves_total{cause="Saving",ending="RolledBack"}', values: 0x40 2x10}
      - {series: 'transship_moves_total{cause="Saving",ending="Succeeded"}', values: 0+5x50}
    promql_expr_test:
      - {expr: *firing, eval_time: 40m}
      - {expr: *firing, eval_time: 41m, exp_samples: [{labels: '{alertname="TransshipMovesRollingBack"}', value: 1}]}

  - name: a change of planner is quiet, and a hub without one or without metrics is not
    interval: 1m
    input_series:
      - {series: 'transship_hub_leader{pod="a"}', values: 1 1 0x8 stale}
      - {series: 'transship_hub_leader{pod="b"}', values: 0 0 0 1 1 0x5 stale}
    promql_expr_test:
      - {expr: *firing, eval_time: 4m}
      - {expr: *firing, eval_time: 7m, exp_samples: &none [{labels: '{alertname="TransshipNoPlanner"}', value: 1}]}
      - {expr: *firing, eval_time: 20m, exp_samples: *none}

  - name: a silent cluster is named, unless many are silent
    interval: 1m
    input_series:
      - *leader
      - {series: 'transship_cluster_silent{cluster="edge"}', values: 1x20}
      - {series: 'transship_cluster_silent{cluster="cloud"}', values: 0x9 1x10}
      - {series: transship_hub_suspects_itself, values: 0x9 1x10}
    promql_expr_test:
      - {expr: *firing, eval_time: 4m}
      - {expr: *firing, eval_time: 5m, exp_samples: [{labels: '{alertname="TransshipClusterSilent",cluster="edge"}', value: 1}]}
      - {expr: *firing, eval_time: 20m, exp_samples: [{labels: '{alertname="TransshipManyClustersSilent"}', value: 1}]}

  - name: failures count, and refusals do not
    interval: 1m
    input_series:
      - *leader
      - {series: 'transship_hub_http_requests_total{code="200"}', values: 0+100x40}
      - {series: 'transship_hub_http_requests_total{code="401"}', values: 0+100x40}
      - {series: 'transship_hub_http_requests_total{code="503"}', values: 0x20 50+50x19}
      - {series: 'transship_hub_kubernetes_calls_total{pod="a",outcome="refused"}', values: 0+100x40}
      - {series: 'transship_hub_kubernetes_calls_total{pod="a",outcome="denied"}', values: 0x20 50+50x19}
    promql_expr_test:
      - {expr: *firing, eval_time: 25m}
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="TransshipHubRequestsFailing"}', value: 1}
          - {labels: '{alertname="TransshipHubKubernetesFailing",pod="a"}', value: 1}

  - name: an agent in lasting trouble is named, and one that recovers is not
    interval: 1m
    input_series:
      - *leader
      - {series: 'transship_agent_connected{pod="ill"}', values: 0x20}
      - {series: 'transship_agent_orders_failing{pod="ill"}', values: 2x20}
      - {series: 'transship_agent_clock_offset_seconds{pod="ill"}', values: -600x20}
      - {series: 'transship_agent_connected{pod="well"}', values: 1x11 0x8}
      - {series: 'transship_agent_orders_failing{pod="well"}', values: 1x5 0x15}
      - {series: 'transship_agent_clock_offset_seconds{pod="well"}', values: 3x20}
    promql_expr_test:
      - {expr: *firing, eval_time: 4m}
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="TransshipAgentDisconnected",pod="ill"}', value: 1}
          - {labels: '{alertname="TransshipAgentOrdersFailing",pod="ill"}', value: 1}
          - {labels: '{alertname="TransshipAgentClockWrong",pod="ill"}', value: 1}
