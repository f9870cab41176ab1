# A node on which everything is wrong for half an hour, beside series that must raise no alert.
rule_files: [rules.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'weir_redis_breakers{state="open"}', values: 1+0x30 }
      - { series: 'weir_redis_breakers{state="closed"}', values: 1+0x30 }
      - { series: 'weir_limit_decisions_total{outcome="degraded"}', values: 0+1x30 }
      - { series: 'weir_limit_decisions_total{outcome="refused"}', values: 0+1x30 }
      - { series: weir_redis_latency_seconds_max, values: 0.2+0x30 }
      - { series: weir_cache_invalidations_pending, values: 3+0x30 }
      - { series: weir_cache_channel_connected, values: 0+0x30 }
      - { series: 'weir_cache_uncached_total{reason="unfit"}', values: 0+1x30 }
      - { series: 'weir_cache_uncached_total{reason="too-large"}', values: 0+1x30 }
      - { series: 'weir_cache_uncached_total{reason="redis-unavailable"}', values: 0+1x30 }
      - { series: 'weir_cache_uncached_total{reason="unless"}', values: 0+1x30 }
      - { series: weir_cache_stale_serves_total, values: 0+1x30 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - { labels: '{alertname="WeirRedisUnreachable"}', value: 1 }
          - { labels: '{alertname="WeirLimitsDegraded"}', value: 1 }
          - { labels: '{alertname="WeirRedisSlow"}', value: 1 }
          - { labels: '{alertname="WeirInvalidationsStuck"}', value: 1 }
          - { labels: '{alertname="WeirHearsNoInvalidations"}', value: 1 }
          - { labels: '{alertname="WeirCacheStoresNothing"}', value: 3 }
          - { labels: '{alertname="WeirServesStaleValues"}', value: 1 }
