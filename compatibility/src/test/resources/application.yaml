server: { address: 127.0.0.1, port: 0 }
spring.application.name: shop
management:
  endpoints.web.exposure.include: health, mappings, metrics, weir
  endpoint:
    health.show-details: always
    weir.access: unrestricted
weir:
  redis.timeout: 20s
  defaults:
    cache: { ttl: 10m, local-ttl: 10m, null-ttl: 10m, load-wait: 10m }
    limit.rate: 10/month
  caches:
    reports.scope: "caller.header('Tenant')"
  limits:
    token-bucket.algorithm: token-bucket
    leaky-bucket.algorithm: leaky-bucket
    sliding-log.algorithm: sliding-log
    sliding-window.algorithm: sliding-window
    fixed-window: { algorithm: fixed-window, zone: Europe/Berlin }
    search:
      algorithm: token-bucket
      tiers.pro: { rate: 100/month, capacity: 8 }
    stock: { paths: /stock, methods: GET, key: "caller.param('user')", cost: 4 }
  geo.indexes.sharded.shards: 4
