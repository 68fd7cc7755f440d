# For `promtool test rules`.
rule_files: [../prometheus/alerts.yml]

tests:
  - name: an idle cluster is quiet, and one that stores nothing of what waits is not
    interval: 1m
    input_series:
      - { series: 'rookery_queue_depth{instance="idle"}', values: 0x70 }
      - { series: 'rookery_workers{instance="idle"}', values: 0x70 }
      - { series: 'rookery_queue_depth{instance="unmanned"}', values: 5x70 }
      - { series: 'rookery_workers{instance="unmanned"}', values: 0x70 }
      - { series: 'rookery_queue_depth{instance="busy"}', values: 5x70 }
      - { series: 'rookery_workers{instance="busy"}', values: 2x70 }
      - { series: 'rookery_games_total{instance="busy"}', values: 0+1x70 }
      - { series: 'rookery_queue_depth{instance="stuck"}', values: 5x70 }
      - { series: 'rookery_workers{instance="stuck"}', values: 2x70 }
      - { series: 'rookery_games_total{instance="stuck"}', values: 9x70 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 65m
        exp_samples:
          - { labels: '{alertname="RookeryNoWorkers", instance="unmanned"}', value: 1 }
          - { labels: '{alertname="RookeryStalled", instance="stuck"}', value: 1 }
