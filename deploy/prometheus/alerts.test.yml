# promtool test rules alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - { series: 'hermesctl_drift{host="a"}', values: 1x200 }
      - { series: 'hermesctl_drift{host="b"}', values: 1x10 0x190 }
      # `a` was set up last, but from the older commit.
      - { series: 'hermesctl_revision_timestamp_seconds{host="a", revision="old"}', values: 300x200 }
      - { series: 'hermesctl_revision_timestamp_seconds{host="b", revision="old"}', values: 100x200 }
      - { series: 'hermesctl_revision_timestamp_seconds{host="c", revision="new"}', values: 200x200 }
      - { series: 'hermesctl_last_sync_timestamp_seconds{host="a"}', values: 0x200 }
      - { series: 'hermesctl_last_sync_timestamp_seconds{host="b"}', values: 0+60x200 }
      - { series: 'hermesctl_status_timestamp_seconds{host="a"}', values: 0x200 }
      - { series: 'hermesctl_status_timestamp_seconds{host="b"}', values: 0+60x200 }
    promql_expr_test:
      - expr: count by (alertname, host) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: count by (alertname, host) (ALERTS{alertstate="firing"})
        eval_time: 3h
        exp_samples:
          - { labels: '{alertname="HermesDrift", host="a"}', value: 1 }
          - { labels: '{alertname="HermesHostBehind", host="a"}', value: 1 }
          - { labels: '{alertname="HermesHostBehind", host="b"}', value: 1 }
          - { labels: '{alertname="HermesSyncStopped", host="a"}', value: 1 }
          - { labels: '{alertname="HermesStatusUnknown", host="a"}', value: 1 }
