package dev.weir.compatibility.shop;

import dev.weir.limit.Decision;
import dev.weir.limit.RateLimited;
import dev.weir.limit.RateLimiter;
import dev.weir.limit.RateLimiters;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Lets a test use this node's limits. */
@RestController
class LimitController {

    private final RateLimiters limiters;

    LimitController(RateLimiters limiters) {
        this.limiters = limiters;
    }

    @RateLimited(name = "search", key = "#key", cost = "4", tier = "#tier")
    @GetMapping("/search")
    void search(String key, String tier) {}

    /** A path rule limits it. */
    @GetMapping("/stock")
    void stock() {}

    /** Charges a limit, replaces the cost if a final one is given, and says what is left. */
    @GetMapping("/charge")
    String charge(String limit, String key, long cost, Long finalCost) {
        RateLimiter limiter = limiters.get(limit);
        Decision decision = limiter.tryAcquire(key, cost);
        if (finalCost != null) {
            limiter.settle(decision, finalCost);
        }
        return (decision.allowed() ? "allowed, " : "refused, ")
                + limiter.peek(key).remaining() + " left";
    }
}
