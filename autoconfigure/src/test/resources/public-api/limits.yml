# The recipes of docs/limit-recipes.md, with smaller numbers.
management:
  endpoints.web.exposure.include: weir
  endpoint.weir.access: unrestricted
spring.web.resources.static-locations: classpath:/public-api/
weir:
  http:
    headers: [ietf, legacy]
    trusted-proxies: [127.0.0.1, 10.1.0.0/16]
  limits:
    downloads: { concurrent: 1, paths: /downloads/** }
    login:
      rate: 2/10m
      key: caller.ip
      paths: /login
      methods: POST
      final-cost: "#status == 401 or #responseHeaders['Location']?.contains('error') == true ? 1 : 0"
      ban: { after: 2/1h, duration: 15m }
    by-api-key:
      rate: 2/1h
      key: "caller.header('X-Api-Key')"
      paths: /api/**
      exclude-paths: /api/health/**
      condition: "!caller.in('10.0.0.0/8', 'fd00::/8')"
    by-org:
      rate: 1/1h
      key: "caller.claim('org')"
      tier: "caller.hasRole('ADMIN') ? 'admin' : null"
      tiers.admin.rate: 3/1h
      paths: /reports
    by-project:
      rate: 1/1h
      key: "caller.pathVariable('project')"
      paths: /projects/{project}/**
    by-bean: { rate: 1/1h, key: "@tenants.of(caller.header('X-Api-Key'))", paths: /tenant, stage: after-security }
    unstaged: { rate: 1/1h, key: "@tenants.of(null)", paths: /unstaged }
    quota:
      rate: 10/month
      key: "caller.claim('org')"
      condition: "caller.claim('org') != null"
      paths: /paid/**
      final-cost: "#status < 400 ? 1 : 0"
    cors: { rate: 1/1h, key: caller.path, paths: /cors/** }
