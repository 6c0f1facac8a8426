# For `promtool test rules`. Each check lists every alert that is firing, so a stray one fails it too.
rule_files: [../../deploy/prometheus/alerts.yml]
evaluation_interval: 1m
tests:
  - name: A hotline waits for over a minute
    interval: 1m
    input_series:
      - {series: 'owl_hotline_oldest_owed_seconds{instance="a"}', values: '0 30 90 0'}
      - {series: 'owl_hotline_oldest_owed_seconds{instance="b"}', values: '0 30 90 0'}
    promql_expr_test:
      - eval_time: 1m
        expr: &firing 'count without (alertstate, severity) (ALERTS{alertstate="firing", alertname!="Heartbeat"})'
        exp_samples: []
      - eval_time: 2m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="HotlineUndelivered"}', value: 1}
      - {eval_time: 3m, exp_samples: [], expr: *firing }

  - name: A hotline is given up
    interval: 1m
    input_series:
      - {series: 'owl_hotlines_total{stage="abandoned"}', values: '0 0 1x40'}
      - {series: 'owl_hotlines_total{stage="delivered"}', values: '0+1x40'}
    promql_expr_test:
      - {eval_time: 1m, exp_samples: [], expr: *firing }
      - eval_time: 2m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="HotlineUndelivered"}', value: 1}
      - {eval_time: 35m, exp_samples: [], expr: *firing }

  - name: A page fails
    interval: 1m
    input_series:
      - {series: 'owl_pages_total{way="webhook", outcome="failed"}', values: '0 0 1'}
      - {series: 'owl_pages_total{way="qq", outcome="sent"}', values: '0 1 2'}
    promql_expr_test:
      - {eval_time: 1m, exp_samples: [], expr: *firing }
      - eval_time: 2m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="PagesFailing", way="webhook"}', value: 1}

  - name: A ring fails, and one that a provider's cap holds back is no failure
    interval: 1m
    input_series:
      - {series: 'owl_rings_total{provider="bark", outcome="failed"}', values: '0 0 1'}
      - {series: 'owl_rings_total{provider="telephone", outcome="held"}', values: '0 1 2'}
    promql_expr_test:
      - {eval_time: 1m, exp_samples: [], expr: *firing }
      - eval_time: 2m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="RingsFailing", provider="bark"}', value: 1}

  - name: QQ logs out, which is one alert although the gateway is unhealthy and messages wait
    interval: 1m
    input_series:
      - {series: 'owl_qq_online{instance="g"}', values: '1 0x9'}
      - {series: 'owl_healthy{instance="g", service="gateway"}', values: '1 0x9'}
      - {series: 'owl_stream_lag_seconds{stream="outbound:qq"}', values: '0+60x9'}
    promql_expr_test:
      - {eval_time: 2m, exp_samples: [], expr: *firing }
      - eval_time: 8m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="QQOffline"}', value: 1}

  - name: One gateway of two holds the connection
    interval: 1m
    input_series:
      - {series: 'owl_qq_online{instance="a"}', values: '1x9'}
      - {series: 'owl_qq_online{instance="b"}', values: '0x9'}
    promql_expr_test:
      - {eval_time: 8m, exp_samples: [], expr: *firing }

  - name: A service dies, and another only blinks
    interval: 1m
    input_series:
      - {series: 'up{job="owl", instance="safety:6780"}', values: '1 0 0'}
      - {series: 'up{job="owl", instance="llm:6780"}', values: '1 0 1'}
    promql_expr_test:
      - {eval_time: 1m, exp_samples: [], expr: *firing }
      - eval_time: 2m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="ServiceDown", instance="safety:6780", job="owl"}', value: 1}

  - name: Redis is lost while QQ is online
    interval: 1m
    input_series:
      - {series: 'owl_qq_online{instance="g"}', values: '1x5'}
      - {series: 'owl_healthy{instance="g", service="gateway"}', values: '1 0x5'}
    promql_expr_test:
      - {eval_time: 2m, exp_samples: [], expr: *firing }
      - eval_time: 3m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="ServiceUnhealthy", instance="g", service="gateway"}', value: 1}

  - name: A service keeps restarting
    interval: 1m
    input_series:
      - {series: 'process_start_time_seconds{job="owl", instance="llm:6780"}', values: '1+60x5'}
    promql_expr_test:
      - {eval_time: 3m, exp_samples: [], expr: *firing }
      - eval_time: 4m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="ServiceRestarting", instance="llm:6780", job="owl"}', value: 1}

  - name: Streams fall behind, but one slow model call is not lag
    interval: 1m
    input_series:
      - {series: 'owl_qq_online', values: '1x9'}
      - {series: 'owl_stream_lag_seconds{stream="inbound"}', values: '0+60x9'}
      - {series: 'owl_stream_lag_seconds{stream="outbound:qq"}', values: '0+60x9'}
      - {series: 'owl_stream_lag_seconds{stream="turns"}', values: '45x9'}
    promql_expr_test:
      - {eval_time: 3m, exp_samples: [], expr: *firing }
      - eval_time: 4m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="StreamLagging", stream="inbound"}', value: 1}
          - {labels: '{alertname="StreamLagging", stream="outbound:qq"}', value: 1}

  - name: A dead letter waits until someone deals with it
    interval: 1m
    input_series:
      - {series: 'owl_dead_letters_waiting', values: '0 1 1 0'}
    promql_expr_test:
      - eval_time: 2m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="DeadLetters"}', value: 1}
      - {eval_time: 3m, exp_samples: [], expr: *firing }

  - name: Redis stays above four fifths of its limit
    interval: 1m
    input_series:
      - {series: owl_redis_memory_ratio, values: '0.8 0.81x3'}
    promql_expr_test:
      - {eval_time: 2m, exp_samples: [], expr: *firing }
      - eval_time: 3m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="RedisNearlyFull"}', value: 1}

  - name: The model fails, which a refusal or a spent budget is not
    interval: 1m
    input_series:
      - {series: 'owl_local_replies_total{failure="unavailable"}', values: '0 0 0 4 8'}
      - {series: 'owl_local_replies_total{failure="local_only"}', values: '0+9x4'}
    promql_expr_test:
      - {eval_time: 2m, exp_samples: [], expr: *firing }
      - eval_time: 4m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="ModelFailing"}', value: 1}

  - name: Spend passes 80% and 100%, two replicas do not double it, and 0 is unlimited
    interval: 1m
    input_series:
      - {series: 'owl_spend_cny{period="day", instance="a"}', values: '7 8 10'}
      - {series: 'owl_spend_cny{period="day", instance="b"}', values: '7 8 10'}
      - {series: 'owl_budget_cny{period="day"}', values: '10x2'}
      - {series: 'owl_spend_cny{period="month"}', values: '500x2'}
      - {series: 'owl_budget_cny{period="month"}', values: '0x2'}
    promql_expr_test:
      - {eval_time: 0m, exp_samples: [], expr: *firing }
      - eval_time: 1m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="BudgetNearlySpent", period="day"}', value: 1}
      - eval_time: 2m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="BudgetSpent", period="day"}', value: 1}

  - name: The balance runs low
    interval: 1m
    input_series:
      - {series: 'owl_provider_balance_low', values: '0 1'}
    promql_expr_test:
      - {eval_time: 0m, exp_samples: [], expr: *firing }
      - eval_time: 1m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="BalanceLow"}', value: 1}

  - name: An edit stays broken
    interval: 1m
    input_series:
      - {series: 'owl_file_broken{what="persona"}', values: '0 1 1 1'}
    promql_expr_test:
      - {eval_time: 2m, exp_samples: [], expr: *firing }
      - eval_time: 3m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="FileBroken", what="persona"}', value: 1}

  - name: Redis cannot rewrite its files
    interval: 1m
    input_series:
      - {series: 'owl_erasure_rewrites_total{outcome="failed"}', values: '0 0 1'}
      - {series: 'owl_erasure_rewrites_total{outcome="done"}', values: '0 1 1'}
    promql_expr_test:
      - {eval_time: 1m, exp_samples: [], expr: *firing }
      - eval_time: 2m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="ErasureIncomplete"}', value: 1}
