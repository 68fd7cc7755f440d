# An arena is the arbiters that share the labels `job` and `namespace`. Each of them reports the whole
# arena's queue, games and tournaments, so those take `max`. An arbiter's own series take `sum`.
groups:
  - name: rookery
    rules:
      - alert: RookeryArbiterDown
        expr: absent(rookery_workers)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No arbiter answers.
          description: Workers hold their reports until one is back. Restart it, or look at its database.

      - alert: RookeryArbiterLost
        # A job may have other targets than arbiters, so only those that once had Rookery's series count.
        expr: |
          up == 0
            and on (job, instance) last_over_time(rookery_workers[1d])
            and on (job, namespace) rookery_workers
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The arbiter {{ $labels.instance }} does not answer.
          description: The other arbiters do its work. Look at its log, and restart it.

      - alert: RookeryArbiterNotScraped
        expr: max by (job, namespace) (rookery_arbiters) > count by (job, namespace) (rookery_arbiters)
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The arena has more arbiters than Prometheus scrapes.
          description: Workers and failures are undercounted. Scrape each arbiter directly, not through a load balancer.

      - alert: RookeryNoWorkers
        expr: max by (job, namespace) (rookery_queue_depth) > 0 and sum by (job, namespace) (rookery_workers) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Jobs wait, and no worker is connected.
          description: Start workers, or look in their logs for a refused token or certificate.

      - alert: RookeryStalled
        expr: |
          (max by (job, namespace) (rookery_queue_depth) > 0 and sum by (job, namespace) (rookery_workers) > 0)
            unless max by (job, namespace) (increase(rookery_games_total[30m])) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Jobs wait, and no game has been stored for half an hour or more.
          description: "`rookery tournament show ID` says why. The disk may be full, or no worker may fit an engine."

      - alert: RookeryTournamentFailed
        expr: max by (job, namespace, tournament, name) (rookery_tournament_info{state="failed"})
        labels: { severity: warning }
        annotations:
          summary: The tournament {{ $labels.tournament }} has failed.
          description: "`rookery tournament show ID` gives the reason. Mend that, and resume it."

      - alert: RookeryReportsRefused
        expr: sum by (job, namespace, reason) (increase(rookery_reports_refused_total[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: Workers report games that do not replay, for the reason {{ $labels.reason }}.
          description: "`rookery workers list` shows whose they are."

      - alert: RookeryLeasesExpiring
        expr: sum by (job, namespace) (increase(rookery_leases_expired_total[15m])) > 10
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Workers keep falling silent in the middle of their jobs.
          description: No game is lost, but work is done twice. Look at the network, or raise --lease.

      - alert: RookeryWorkersOverloaded
        expr: |
          histogram_quantile(0.95, sum by (job, namespace, le) (rate(rookery_move_overhead_seconds_bucket[10m]))) > 0.005
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Workers take over 5 ms of their own for a move.
          description: Results on a clock may be distorted. Give each slot a core.
