# For `promtool test rules`. test_files.py writes panels.yml, which records each query of the dashboard as `shown`.
rule_files: [panels.yml]
evaluation_interval: 10s

tests:
  - name: one arbiter
    interval: 10s
    input_series:
      - { series: 'rookery_arbiters{instance="a"}', values: 1x12 }
      - { series: 'rookery_workers{instance="a"}', values: 3x12 }
      - { series: 'rookery_queue_depth{instance="a"}', values: 5x12 }
      - { series: 'rookery_tournament_info{instance="a", tournament="t", state="running"}', values: 1x12 }
      - { series: 'rookery_games_total{instance="a", tournament="t", termination="checkmate"}', values: 0+10x12 }
    promql_expr_test:
      - expr: sum by (panel) (shown{panel=~"(Arbiters|Workers|Jobs that wait|Running tournaments|Games stored)/A"})
        eval_time: 2m
        exp_samples:
          - { labels: '{panel="Arbiters/A"}', value: 1 }
          - { labels: '{panel="Workers/A"}', value: 3 }
          - { labels: '{panel="Jobs that wait/A"}', value: 5 }
          - { labels: '{panel="Running tournaments/A"}', value: 1 }
          - { labels: '{panel="Games stored/A"}', value: 120 }
      - expr: round(sum(shown{panel="Games a second, by ending/A"}), 0.25)
        eval_time: 2m
        exp_samples:
          - { labels: '{}', value: 1 }

  - name: two arbiters show the same arena, and add up their workers
    interval: 10s
    input_series:
      - { series: 'rookery_arbiters{instance="a"}', values: 2x12 }
      - { series: 'rookery_arbiters{instance="b"}', values: 2x12 }
      - { series: 'rookery_workers{instance="a"}', values: 3x12 }
      - { series: 'rookery_workers{instance="b"}', values: 3x12 }
      - { series: 'rookery_queue_depth{instance="a"}', values: 5x12 }
      - { series: 'rookery_queue_depth{instance="b"}', values: 5x12 }
      - { series: 'rookery_tournament_info{instance="a", tournament="t", state="running"}', values: 1x12 }
      - { series: 'rookery_tournament_info{instance="b", tournament="t", state="running"}', values: 1x12 }
      - { series: 'rookery_games_total{instance="a", tournament="t", termination="checkmate"}', values: 0+10x12 }
      - { series: 'rookery_games_total{instance="b", tournament="t", termination="checkmate"}', values: 0+10x12 }
    promql_expr_test:
      - expr: sum by (panel) (shown{panel=~"(Arbiters|Workers|Jobs that wait|Running tournaments|Games stored)/A"})
        eval_time: 2m
        exp_samples:
          - { labels: '{panel="Arbiters/A"}', value: 2 }
          - { labels: '{panel="Workers/A"}', value: 6 }
          - { labels: '{panel="Jobs that wait/A"}', value: 5 }
          - { labels: '{panel="Running tournaments/A"}', value: 1 }
          - { labels: '{panel="Games stored/A"}', value: 120 }
      - expr: round(sum(shown{panel="Games a second, by ending/A"}), 0.25)
        eval_time: 2m
        exp_samples:
          - { labels: '{}', value: 1 }

  - name: each engine, board and seat is shown once
    interval: 10s
    input_series:
      - { series: 'rookery_engine_elo{instance="a", tournament="t", engine="e"}', values: 7 }
      - { series: 'rookery_engine_elo{instance="b", tournament="t", engine="e"}', values: 7 }
      - { series: 'rookery_engine_elo_error{instance="a", tournament="t", engine="e"}', values: 7 }
      - { series: 'rookery_engine_elo_error{instance="b", tournament="t", engine="e"}', values: 7 }
      - { series: 'rookery_engine_points{instance="a", tournament="t", engine="e"}', values: 7 }
      - { series: 'rookery_engine_points{instance="b", tournament="t", engine="e"}', values: 7 }
      - { series: 'rookery_engine_games{instance="a", tournament="t", engine="e"}', values: 7 }
      - { series: 'rookery_engine_games{instance="b", tournament="t", engine="e"}', values: 7 }
      - { series: 'rookery_engine_faults{instance="a", tournament="t", engine="e"}', values: 7 }
      - { series: 'rookery_engine_faults{instance="b", tournament="t", engine="e"}', values: 7 }
      - { series: 'rookery_list_elo{instance="a", list="l", engine="e"}', values: 7 }
      - { series: 'rookery_list_elo{instance="b", list="l", engine="e"}', values: 7 }
      - { series: 'rookery_list_elo_error{instance="a", list="l", engine="e"}', values: 7 }
      - { series: 'rookery_list_elo_error{instance="b", list="l", engine="e"}', values: 7 }
      - { series: 'rookery_configuration_games{instance="a", configuration="chess", signature="s"}', values: 7 }
      - { series: 'rookery_configuration_games{instance="b", configuration="chess", signature="s"}', values: 7 }
      - { series: 'rookery_configuration_skew{instance="a", configuration="chess", signature="s"}', values: 7 }
      - { series: 'rookery_configuration_skew{instance="b", configuration="chess", signature="s"}', values: 7 }
      - { series: 'rookery_configuration_skew_low{instance="a", configuration="chess", signature="s"}', values: 7 }
      - { series: 'rookery_configuration_skew_low{instance="b", configuration="chess", signature="s"}', values: 7 }
      - { series: 'rookery_configuration_skew_high{instance="a", configuration="chess", signature="s"}', values: 7 }
      - { series: 'rookery_configuration_skew_high{instance="b", configuration="chess", signature="s"}', values: 7 }
      - { series: 'rookery_configuration_playability{instance="a", configuration="chess", signature="s"}', values: 7 }
      - { series: 'rookery_configuration_playability{instance="b", configuration="chess", signature="s"}', values: 7 }
      - { series: 'rookery_seat_score{instance="a", configuration="chess", signature="s", seat="1"}', values: 7 }
      - { series: 'rookery_seat_score{instance="b", configuration="chess", signature="s", seat="1"}', values: 7 }
    promql_expr_test:
      - expr: count(sum by (panel) (shown) == 7)
        eval_time: 0s
        exp_samples:
          - { labels: '{}', value: 16 }

  - name: a game a second stays that when the arbiter that was scraped later restarts
    interval: 10s
    input_series:
      - { series: 'rookery_games_total{instance="a", tournament="t", termination="checkmate"}', values: 9000+10x24 }
      - { series: 'rookery_games_total{instance="b", tournament="t", termination="checkmate"}', values: 9015+10x11 stale _x3 9175+10x8 }
    promql_expr_test:
      - expr: round(sum(shown{panel="Games a second, by ending/A"}), 0.25)
        eval_time: 2m30s
        exp_samples:
          - { labels: '{}', value: 1 }
      - expr: round(max_over_time(sum(shown{panel="Games a second, by ending/A"})[3m:10s]), 0.25)
        eval_time: 4m
        exp_samples:
          - { labels: '{}', value: 1 }

  - name: a game a second stays that when a new pod replaces the old one
    interval: 10s
    input_series:
      - { series: 'rookery_games_total{instance="a", tournament="t", termination="checkmate"}', values: 9000+10x15 stale }
      - { series: 'rookery_games_total{instance="b", tournament="t", termination="checkmate"}', values: _x9 9090+10x15 }
    promql_expr_test:
      - expr: round(sum(shown{panel="Games a second, by ending/A"}), 0.25)
        eval_time: 3m
        exp_samples:
          - { labels: '{}', value: 1 }
      - expr: round(max_over_time(sum(shown{panel="Games a second, by ending/A"})[3m:10s]), 0.25)
        eval_time: 4m
        exp_samples:
          - { labels: '{}', value: 1 }

  - name: voided games are not taken for a burst of new ones
    interval: 10s
    input_series:
      - { series: 'rookery_games_total{instance="a", tournament="t", termination="checkmate"}', values: 9000x12 8990x12 }
    promql_expr_test:
      - expr: round(max_over_time(sum(shown{panel="Games a second, by ending/A"})[3m:10s]), 0.25)
        eval_time: 4m
        exp_samples:
          - { labels: '{}', value: 0 }
