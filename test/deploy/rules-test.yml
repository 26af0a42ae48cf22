rule_files: [../../deploy/prometheus-rules.yml]
evaluation_interval: 1m

tests:
  - name: a stuck load, seen by two workers
    interval: 1m
    input_series:
      - { series: 'hbase_bulkload_stuck_loads{table="t",instance="a"}', values: 0 1 1 0 }
      - { series: 'hbase_bulkload_stuck_loads{table="t",instance="b"}', values: 0 1 1 0 }
    alert_rule_test:
      - { eval_time: 0m, alertname: HBaseBulkLoadStuck }
      - eval_time: 1m
        alertname: HBaseBulkLoadStuck
        exp_alerts:
          - exp_labels: { table: t, severity: critical }
            exp_annotations:
              summary: A load into t is waiting for a person.
              runbook_url: docs/unattended.md#a-load-is-stuck
      - { eval_time: 3m, alertname: HBaseBulkLoadStuck }

  - name: counters alert at their first event and at later ones, also after a restart, but not at zero
    interval: 1m
    input_series:
      - { series: 'hbase_bulkload_quarantined{table="t"}', values: _x9 1x30 2x30 _x19 2x30 }
      - {
          series: 'hbase_bulkload_failed{table="t",code="BadRows"}',
          values: _x9 1x30 2x30 _x19 2x30,
        }
      - { series: 'hbase_bulkload_rejected_rows{table="t"}', values: _x9 0x30 7x30 _x19 7x30 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{severity="warning"})
        eval_time: 12m
        exp_samples:
          - { labels: '{alertname="HBaseBulkLoadQuarantined"}', value: 1 }
          - { labels: '{alertname="HBaseBulkLoadFailed"}', value: 1 }
      - { expr: 'ALERTS{severity="warning"}', eval_time: 35m }
      - expr: count(ALERTS{severity="warning"})
        eval_time: 45m
        exp_samples: [{ value: 3 }]
      - expr: count(ALERTS{severity="warning"})
        eval_time: 93m
        exp_samples: [{ value: 3 }]
      - { expr: 'ALERTS{severity="warning"}', eval_time: 110m }

  - name: the worker that looked last says what is waiting, and the age grows while no run looks
    interval: 1m
    input_series:
      - {
          series: 'hbase_bulkload_oldest_waiting_seconds{table="t",source="/a",instance="a"}',
          values: 9000x120,
        }
      - {
          series: 'hbase_bulkload_landing_checked_timestamp_seconds{table="t",source="/a",instance="a"}',
          values: 0x120,
        }
      - {
          series: 'hbase_bulkload_oldest_waiting_seconds{table="t",source="/a",instance="b"}',
          values: 0x120,
        }
      - {
          series: 'hbase_bulkload_landing_checked_timestamp_seconds{table="t",source="/a",instance="b"}',
          values: 1x120,
        }
      - {
          series: 'hbase_bulkload_oldest_waiting_seconds{table="t",source="/b",instance="a"}',
          values: 60x120,
        }
      - {
          series: 'hbase_bulkload_landing_checked_timestamp_seconds{table="t",source="/b",instance="a"}',
          values: 0x120,
        }
    alert_rule_test:
      - { eval_time: 70m, alertname: HBaseBulkLoadFilesWaiting }
      - eval_time: 89m
        alertname: HBaseBulkLoadFilesWaiting
        exp_alerts:
          - exp_labels: { table: t, source: /b, severity: warning }
            exp_annotations:
              summary: A file in /b has waited for 1h 30m 0s.
              runbook_url: docs/unattended.md#files-are-waiting

  - name: the last success outlives the worker that saw it, until a later one
    interval: 1m
    input_series:
      - {
          series: 'hbase_bulkload_last_success_timestamp_seconds{table="t",instance="a"}',
          values: 0x5,
        }
      - {
          series: 'hbase_bulkload_last_success_timestamp_seconds{table="t",instance="b"}',
          values: _x1630 97800x5,
        }
    alert_rule_test:
      - { eval_time: 25h, alertname: HBaseBulkLoadNoRecentSuccess }
      - eval_time: 27h
        alertname: HBaseBulkLoadNoRecentSuccess
        exp_alerts:
          - exp_labels: { table: t, severity: warning }
            exp_annotations:
              summary: Nothing has been loaded into t for 1d 3h 0m 0s.
              runbook_url: docs/unattended.md#nothing-was-loaded
      - { eval_time: 28h, alertname: HBaseBulkLoadNoRecentSuccess }

  - name: one worker is enough
    interval: 1m
    input_series:
      - { series: 'up{job="hbase-bulkload",instance="a"}', values: 0x30 }
      - { series: 'up{job="hbase-bulkload",instance="b"}', values: 1x10 0x20 }
    alert_rule_test:
      - { eval_time: 10m, alertname: HBaseBulkLoadNoWorker }
      - eval_time: 20m
        alertname: HBaseBulkLoadNoWorker
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No bulk load worker is up.
              runbook_url: docs/unattended.md#no-worker-is-up
