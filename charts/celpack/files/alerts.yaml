# Prometheus can load this file as it is. The chart puts its own matchers in place of job="celpack".
groups:
  - name: celpack
    rules:
      - alert: CelpackDown
        expr: absent(celpack_leader{job="celpack"} == 1)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No replica of celpack holds the Lease, so nothing is reported or fixed.
      - alert: CelpackPackNotLoaded
        expr: max(celpack_packs_unloaded{job="celpack"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A pack is not in service. The Events of celpack's Pods say why.
      - alert: CelpackConfigNotInForce
        expr: max(celpack_config_errors{job="celpack"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Part of celpack's config has a mistake. The Events of its Pods name it.
      - alert: CelpackRolesOutOfDate
        expr: min(celpack_roles_current{job="celpack"}) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: celpack lacks a right that its packs need. The Events of its Pods say what to run.
      - alert: CelpackCriticalFinding
        expr: max by (rule, namespace) (celpack_findings_open{job="celpack", severity="critical"}) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: 'Open findings of {{ $labels.rule }}: {{ $value }}.'

  # Only where an action is granted.
  - name: celpack-actions
    rules:
      - alert: CelpackPolicyNotEnforced
        expr: min(celpack_policy_enforced{job="celpack"}) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The admission policies do not hold celpack to its grants, so it makes no change.
      - alert: CelpackPlansWaiting
        expr: max(celpack_plans_waiting{job="celpack"}) > 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: 'Plans that wait for approval: {{ $value }}. `celpack plans` lists them.'
