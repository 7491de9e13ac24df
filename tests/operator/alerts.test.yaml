# For `promtool test rules`, beside the rules of a release in the namespace ops.
rule_files: [rules.yaml]
tests:
  - name: all is well, whatever another release says
    interval: 1m
    input_series:
      - {series: 'celpack_leader{job="ops/celpack", pod="a"}', values: 1x30}
      - {series: 'celpack_leader{job="ops/celpack", pod="b"}', values: 0x30}
      - {series: 'celpack_packs_unloaded{job="ops/celpack"}', values: 1x5 0x25}
      - {series: 'celpack_config_errors{job="ops/celpack"}', values: 0x30}
      - {series: 'celpack_roles_current{job="ops/celpack"}', values: 1x30}
      - {series: 'celpack_policy_enforced{job="ops/celpack"}', values: 1x30}
      - {series: 'celpack_plans_waiting{job="ops/celpack"}', values: 0x30}
      - {series: 'celpack_findings_open{job="ops/celpack", severity="warning"}', values: 3x30}
      - {series: 'celpack_findings_open{job="ops/celpack", severity="critical"}', values: 0x30}
      - {series: 'celpack_config_errors{job="other/celpack"}', values: 1x30}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', eval_time: 30m, exp_samples: []}

  - name: all is amiss, and two replicas give one alert
    interval: 1m
    input_series:
      - {series: 'celpack_leader{job="ops/celpack"}', values: 0x30}
      - {series: 'celpack_packs_unloaded{job="ops/celpack", pod="a"}', values: 0x30}
      - {series: 'celpack_packs_unloaded{job="ops/celpack", pod="b"}', values: 1x30}
      - {series: 'celpack_config_errors{job="ops/celpack"}', values: 1x30}
      - {series: 'celpack_roles_current{job="ops/celpack"}', values: 0x30}
      - {series: 'celpack_policy_enforced{job="ops/celpack"}', values: 0x30}
      - {series: 'celpack_plans_waiting{job="ops/celpack"}', values: 1x30}
      - series: celpack_findings_open{job="ops/celpack", pod="a", severity="critical", rule="a/b", namespace="shop"}
        values: 2x30
      - series: celpack_findings_open{job="ops/celpack", pod="b", severity="critical", rule="a/b", namespace="shop"}
        values: 2x30
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="CelpackDown"}', value: 1}
          - {labels: '{alertname="CelpackPackNotLoaded"}', value: 1}
          - {labels: '{alertname="CelpackConfigNotInForce"}', value: 1}
          - {labels: '{alertname="CelpackRolesOutOfDate"}', value: 1}
          - {labels: '{alertname="CelpackCriticalFinding"}', value: 1}
          - {labels: '{alertname="CelpackPolicyNotEnforced"}', value: 1}
          - {labels: '{alertname="CelpackPlansWaiting"}', value: 1}
    alert_rule_test:
      - alertname: CelpackCriticalFinding
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, rule: a/b, namespace: shop}
            exp_annotations: {summary: 'Open findings of a/b: 2.'}

  - name: nothing is scraped
    interval: 1m
    input_series: []
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: [{labels: '{alertname="CelpackDown"}', value: 1}]
