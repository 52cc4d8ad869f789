# A Prometheus rule file. With the Prometheus Operator, it is the spec of a PrometheusRule.
# Each replica reports every tenant, hence the aggregations.
groups:
- name: tiersecret
  rules:
  - alert: TiersecretRejected
    expr: min by (tenant) (tiersecret_rejected) == 1
    for: 2m
    labels: {severity: warning}
    annotations:
      summary: "{{ $labels.tenant }} has an invalid document or is blocked by a guard; `kubectl tiersecret diff` names the cause"
  - alert: TiersecretUnapplied
    expr: min by (tenant) (tiersecret_unapplied_seconds) > 3600 # longer than all waves take
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: "A change to {{ $labels.tenant }} was saved {{ $value | humanizeDuration }} ago and is not applied"
  - alert: TiersecretFailing
    expr: min by (tenant) (tiersecret_failing) == 1
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: "A read or a write for {{ $labels.tenant }} keeps failing; the log names the cause"
  - alert: TiersecretChangeFailed
    expr: max by (tenant) (tiersecret_change_failed) == 1
    labels: {severity: critical}
    annotations:
      summary: "The pods of {{ $labels.tenant }} failed with a change; `kubectl tiersecret status` shows whether they have recovered"
  - alert: TiersecretChangeUnverified
    expr: min by (tenant) (tiersecret_change_unverified) == 1
    for: 20m # longer than the interval, at which the loop looks again
    labels: {severity: warning}
    annotations:
      summary: "The pods of {{ $labels.tenant }} were not seen to run a change or a rollback; `kubectl tiersecret status` names the cause"
  - alert: TiersecretHold
    expr: min by (tenant) (tiersecret_holds) > 0
    labels: {severity: warning}
    annotations:
      summary: "{{ $labels.tenant }} has held keys, which stay so until one is edited or until resume; `kubectl tiersecret status` names them"
  - alert: TiersecretConfigInvalid
    expr: max(tiersecret_config_invalid) == 1
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: tiersecret.yaml is invalid, or a check across tenants rejects every pass; the log names the cause
  - alert: TiersecretQueueFailing
    expr: max(tiersecret_queue_failing) == 1
    for: 10m
    labels: {severity: info}
    annotations:
      summary: The event queue is unavailable, so a change waits for the next interval
  - alert: TiersecretNotRunning
    expr: absent(time() - tiersecret_last_pass_timestamp_seconds < 2700) # several intervals
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: No replica of the loop has completed a pass for 45 minutes
