# For the metrics of `hbase-bulkload worker --metrics`, scraped as the job hbase-bulkload.
# Each runbook_url is a section of the manual. Put the address of your copy before it.
groups:
  - name: hbase-bulkload
    rules:
      # A worker forgets its gauges when it restarts, so this rule remembers its own last value,
      # for two weeks.
      - record: table:hbase_bulkload_last_success_timestamp_seconds:max
        expr: |
          max by (table) (
            label_replace(hbase_bulkload_last_success_timestamp_seconds, "from", "worker", "", "")
            or last_over_time(table:hbase_bulkload_last_success_timestamp_seconds:max[1h])
          ) > time() - 14 * 86400

      # Any worker may take a run, and only the last one to look knows what is waiting.
      # A directory that no run has looked at for a day is forgotten.
      - record: source:hbase_bulkload_oldest_waiting_seconds:latest
        expr: |
          max by (table, source) (
            (
              (hbase_bulkload_oldest_waiting_seconds > 0)
              + time() - hbase_bulkload_landing_checked_timestamp_seconds
              or hbase_bulkload_oldest_waiting_seconds
            )
            and topk by (table, source) (1, hbase_bulkload_landing_checked_timestamp_seconds > time() - 86400)
          )

      - alert: HBaseBulkLoadStuck
        expr: max by (table) (hbase_bulkload_stuck_loads) > 0
        labels: { severity: critical }
        annotations:
          summary: A load into {{ $labels.table }} is waiting for a person.
          runbook_url: docs/unattended.md#a-load-is-stuck

      # A counter appears with its first event, also after a restart, and increase() alone would miss that.
      - alert: HBaseBulkLoadFailed
        expr: |
          sum by (table, code) (
            increase(hbase_bulkload_failed[15m]) > 0
            or hbase_bulkload_failed unless hbase_bulkload_failed offset 15m
          ) > 0
        labels: { severity: warning }
        annotations:
          summary: A load into {{ $labels.table }} failed with {{ $labels.code }}.
          runbook_url: docs/unattended.md#a-run-failed

      - alert: HBaseBulkLoadQuarantined
        expr: |
          sum by (table) (
            increase(hbase_bulkload_quarantined[15m]) > 0
            or hbase_bulkload_quarantined unless hbase_bulkload_quarantined offset 15m
          ) > 0
        labels: { severity: warning }
        annotations:
          summary: Files for {{ $labels.table }} were moved to quarantine.
          runbook_url: docs/unattended.md#files-were-quarantined

      - alert: HBaseBulkLoadRejectedRows
        expr: |
          sum by (table) (
            increase(hbase_bulkload_rejected_rows[15m]) > 0
            or hbase_bulkload_rejected_rows unless hbase_bulkload_rejected_rows offset 15m
          ) > 0
        labels: { severity: warning }
        annotations:
          summary: An import into {{ $labels.table }} rejected rows.
          runbook_url: docs/unattended.md#rows-were-rejected

      - alert: HBaseBulkLoadFilesWaiting
        expr: source:hbase_bulkload_oldest_waiting_seconds:latest > 3600
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: A file in {{ $labels.source }} has waited for {{ $value | humanizeDuration }}.
          runbook_url: docs/unattended.md#files-are-waiting

      - alert: HBaseBulkLoadNoRecentSuccess
        expr: time() - table:hbase_bulkload_last_success_timestamp_seconds:max > 26 * 3600
        labels: { severity: warning }
        annotations:
          summary: Nothing has been loaded into {{ $labels.table }} for {{ $value | humanizeDuration }}.
          runbook_url: docs/unattended.md#nothing-was-loaded

      - alert: HBaseBulkLoadNoWorker
        expr: absent(up{job="hbase-bulkload"} == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No bulk load worker is up.
          runbook_url: docs/unattended.md#no-worker-is-up
