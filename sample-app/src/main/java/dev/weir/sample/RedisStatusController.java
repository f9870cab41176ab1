package dev.weir.sample;

import dev.weir.limit.RateLimiter;
import dev.weir.limit.RateLimiters;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Says whether Redis decides the limits, as the page's words about their algorithms hold only then. */
@RestController
class RedisStatusController {

    private final boolean enabled;
    private final RateLimiter anyLimit;

    RedisStatusController(@Value("${weir.redis.enabled:true}") boolean enabled, RateLimiters limiters) {
        this.enabled = enabled;
        this.anyLimit = limiters.get("token-bucket");
    }

    @GetMapping("/api/redis")
    String status() {
        if (!enabled) {
            return "off";
        }
        return anyLimit.peek(null).degraded() ? "down" : "up";
    }
}
