groups:
  - name: rookery
    rules:
      - alert: RookeryArbiterDown
        expr: absent(rookery_workers)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The arbiter does not answer.
          description: Workers hold their reports until it is back. Restart it.

      - alert: RookeryNoWorkers
        expr: rookery_queue_depth > 0 and rookery_workers == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Jobs wait, and no worker is connected.
          description: Start workers, or look in their logs for a refused token or certificate.

      - alert: RookeryStalled
        expr: |
          (rookery_queue_depth > 0 and rookery_workers > 0)
            unless on (instance) sum by (instance) (increase(rookery_games_total[30m])) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Jobs wait, and no game has been stored for half an hour or more.
          description: "`rookery tournament show ID` says why. The disk may be full, or no worker may fit an engine."

      - alert: RookeryTournamentFailed
        expr: rookery_tournament_info{state="failed"} == 1
        labels: { severity: warning }
        annotations:
          summary: The tournament {{ $labels.tournament }} has failed.
          description: "`rookery tournament show ID` gives the reason. Mend that, and resume it."

      - alert: RookeryReportsRefused
        expr: increase(rookery_reports_refused_total[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: Workers report games that do not replay, for the reason {{ $labels.reason }}.
          description: "`rookery workers list` shows whose they are."

      - alert: RookeryLeasesExpiring
        expr: increase(rookery_leases_expired_total[15m]) > 10
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Workers keep falling silent in the middle of their jobs.
          description: No game is lost, but work is done twice. Look at the network, or raise --lease.

      - alert: RookeryWorkersOverloaded
        expr: histogram_quantile(0.95, rate(rookery_move_overhead_seconds_bucket[10m])) > 0.005
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Workers take over 5 ms of their own for a move.
          description: Results on a clock may be distorted. Give each slot a core.
