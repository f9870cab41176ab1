spring:
  application:
    name: shop
  data:
    redis:
      timeout: 2s # for geo search; limits and caches have weir.redis.timeout
  mvc:
    problemdetails:
      enabled: true

server:
  address: 127.0.0.1

weir:
  embedded:
    enabled: true # unless an argument or a variable names a server, or weir.redis.enabled is false
  limits:
    live: { rate: 5/s, ban: { after: 15/10s, duration: 30s } }

# The console is at /actuator/weir. It has no login here, so it is safe only while server.address is loopback.
management:
  endpoints.web.exposure.include: health, weir
  endpoint.weir.access: unrestricted
