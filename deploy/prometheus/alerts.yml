# For Prometheus's `rule_files`. The metrics come from `hermesctl status --format prometheus`.
groups:
  - name: hermesctl
    rules:
      - alert: HermesDrift
        expr: hermesctl_drift == 1
        for: 30m
        annotations:
          summary: "{{ $labels.host }} differs from its manifest; run `hermesctl plan` there"

      # The newest commit is the one that reached its first host last. With several repositories,
      # give each its own job.
      - alert: HermesHostBehind
        expr: >-
          hermesctl_revision_timestamp_seconds unless on (job, revision)
          topk by (job) (1, min by (job, revision) (hermesctl_revision_timestamp_seconds))
        for: 2h
        annotations:
          summary: "{{ $labels.host }} is still at {{ $labels.revision }}"

      - alert: HermesSyncStopped
        expr: time() - hermesctl_last_sync_timestamp_seconds > 2 * 3600
        annotations:
          summary: "No sync has gone through on {{ $labels.host }} for {{ $value | humanizeDuration }}"

      # An old file would go on saying that all is well.
      - alert: HermesStatusUnknown
        expr: hermesctl_up == 0 or time() - hermesctl_status_timestamp_seconds > 2 * 3600
        for: 30m
        annotations:
          summary: "The status of {{ $labels.host }} is old or incomplete; run `hermesctl status` there"
