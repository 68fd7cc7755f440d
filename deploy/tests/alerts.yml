# For `promtool test rules`.
rule_files: [../prometheus/alerts.yml]

tests:
  - name: an idle cluster is quiet, and one that stores nothing of what waits is not
    interval: 1m
    input_series:
      - { series: 'rookery_queue_depth{job="idle"}', values: 0x70 }
      - { series: 'rookery_workers{job="idle"}', values: 0x70 }
      - { series: 'rookery_queue_depth{job="unmanned"}', values: 5x70 }
      - { series: 'rookery_workers{job="unmanned"}', values: 0x70 }
      - { series: 'rookery_queue_depth{job="busy"}', values: 5x70 }
      - { series: 'rookery_workers{job="busy"}', values: 2x70 }
      - { series: 'rookery_games_total{job="busy"}', values: 0+1x70 }
      - { series: 'rookery_queue_depth{job="stuck"}', values: 5x70 }
      - { series: 'rookery_workers{job="stuck"}', values: 2x70 }
      - { series: 'rookery_games_total{job="stuck"}', values: 9x70 }
    promql_expr_test:
      - expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 65m
        exp_samples:
          - { labels: '{alertname="RookeryNoWorkers", job="unmanned"}', value: 1 }
          - { labels: '{alertname="RookeryStalled", job="stuck"}', value: 1 }

  - name: an arbiter without workers is no trouble while another has them, nor is a restart
    interval: 1m
    input_series:
      - { series: 'rookery_queue_depth{instance="a"}', values: 5x70 }
      - { series: 'rookery_queue_depth{instance="b"}', values: 5x70 }
      - { series: 'rookery_arbiters{instance="a"}', values: 2x70 }
      - { series: 'rookery_arbiters{instance="b"}', values: 2x70 }
      - { series: 'up{instance="a"}', values: 1x70 }
      - { series: 'up{instance="b"}', values: 1x60 0 0 1x7 }
      - { series: 'rookery_workers{instance="a"}', values: 0x70 }
      - { series: 'rookery_workers{instance="b"}', values: 2x60 stale _ 2x7 }
      - { series: 'rookery_games_total{instance="a"}', values: 0+1x70 }
      - { series: 'rookery_games_total{instance="b"}', values: 0+1x60 stale _ 63+1x7 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 62m
        exp_samples: []
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 70m
        exp_samples: []

  - name: trouble of the whole arena fires once, and pods of one arena may differ in other labels
    interval: 1m
    input_series:
      - { series: 'rookery_queue_depth{instance="a", pod="a"}', values: 5x70 }
      - { series: 'rookery_queue_depth{instance="b", pod="b"}', values: 5x70 }
      - { series: 'rookery_workers{instance="a", pod="a"}', values: 1x70 }
      - { series: 'rookery_workers{instance="b", pod="b"}', values: 1x70 }
      - { series: 'rookery_games_total{instance="a", pod="a"}', values: 9x70 }
      - { series: 'rookery_games_total{instance="b", pod="b"}', values: _x50 9x20 }
      - { series: 'rookery_tournament_info{instance="a", pod="a", tournament="t", state="failed"}', values: 1x70 }
      - { series: 'rookery_tournament_info{instance="b", pod="b", tournament="t", state="failed"}', values: 1x70 }
      - { series: 'rookery_reports_refused_total{instance="a", pod="a", reason="clock"}', values: 0+1x70 }
      - { series: 'rookery_reports_refused_total{instance="b", pod="b", reason="clock"}', values: 0+1x70 }
      - { series: 'rookery_move_overhead_seconds_bucket{instance="a", pod="a", le="0.01"}', values: 0x70 }
      - { series: 'rookery_move_overhead_seconds_bucket{instance="b", pod="b", le="0.01"}', values: 0x70 }
      - { series: 'rookery_move_overhead_seconds_bucket{instance="a", pod="a", le="+Inf"}', values: 0+1x70 }
      - { series: 'rookery_move_overhead_seconds_bucket{instance="b", pod="b", le="+Inf"}', values: 0+1x70 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 65m
        exp_samples:
          - { labels: '{alertname="RookeryStalled"}', value: 1 }
          - { labels: '{alertname="RookeryTournamentFailed"}', value: 1 }
          - { labels: '{alertname="RookeryReportsRefused"}', value: 1 }
          - { labels: '{alertname="RookeryWorkersOverloaded"}', value: 1 }

  - name: expired leases add up over the arbiters, at 7.5 each
    interval: 1m
    input_series:
      - { series: 'rookery_workers{instance="a"}', values: 1x40 }
      - { series: 'rookery_workers{instance="b"}', values: 1x40 }
      - { series: 'rookery_leases_expired_total{instance="a"}', values: 0+0.5x40 }
      - { series: 'rookery_leases_expired_total{instance="b"}', values: 0+0.5x40 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - { labels: '{alertname="RookeryLeasesExpiring"}', value: 1 }

  - name: one lost arbiter is a warning that names it, and the last one is critical
    interval: 1m
    input_series:
      - { series: 'up{instance="a"}', values: 1x20 0x20 }
      - { series: 'up{instance="b"}', values: 1x5 0x35 }
      - { series: 'up{instance="not-an-arbiter"}', values: 0x40 }
      - { series: 'rookery_workers{instance="a"}', values: 1x20 stale }
      - { series: 'rookery_workers{instance="b"}', values: 1x5 stale }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="RookeryArbiterLost", instance="b"}', value: 1 }
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="RookeryArbiterDown"}', value: 1 }

  - name: two arbiters behind one target are noticed
    interval: 1m
    input_series:
      - { series: 'rookery_arbiters{instance="balancer"}', values: 2x20 }
      - { series: 'rookery_workers{instance="balancer"}', values: 1x20 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="RookeryArbiterNotScraped"}', value: 1 }
