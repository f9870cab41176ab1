package dev.weir.compatibility.shop;

import dev.weir.limit.Decision;
import dev.weir.limit.RateLimited;
import dev.weir.limit.RateLimiter;
import dev.weir.limit.RateLimiters;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Lets a test use this node's limits. */
@RestController
class LimitController {

    private final RateLimiters limiters;
    private final Map<String, Decision> running = new ConcurrentHashMap<>();

    LimitController(RateLimiters limiters) {
        this.limiters = limiters;
    }

    @RateLimited(name = "search", key = "#user", cost = "4", tier = "#tier")
    @GetMapping("/search")
    void search(String user, String tier) {}

    @RateLimited(name = "orders", key = "caller.param('token')", cost = "3")
    @GetMapping("/orders")
    void orders() {}

    @RateLimited(name = "vendor", key = "#user", cost = "4", outbound = true)
    @GetMapping("/vendor")
    void vendor(String user) {}

    @RateLimited(name = "exports", concurrent = "1")
    void defineExports() {}

    /** Takes a permit and keeps it, or releases the one that was taken. */
    @GetMapping("/export")
    boolean export(String user, boolean ends) {
        if (ends) {
            limiters.get("exports").release(running.remove(user));
            return true;
        }
        return running.compute(user, (same, before) -> limiters.get("exports").tryAcquire(user))
                .allowed();
    }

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
