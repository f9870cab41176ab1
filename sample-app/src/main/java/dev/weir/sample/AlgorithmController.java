package dev.weir.sample;

import static dev.weir.limit.Algorithm.FIXED_WINDOW;
import static dev.weir.limit.Algorithm.LEAKY_BUCKET;
import static dev.weir.limit.Algorithm.SLIDING_LOG;
import static dev.weir.limit.Algorithm.SLIDING_WINDOW;
import static dev.weir.limit.Algorithm.TOKEN_BUCKET;

import dev.weir.limit.RateLimited;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** One rate under each of the five algorithms. */
@RestController
@RequestMapping("/api/limits")
class AlgorithmController {

    private static final String ALLOWED = "allowed\n";

    @GetMapping("/token-bucket")
    @RateLimited(name = "token-bucket", rate = "5/5s", key = "caller.ip", algorithm = TOKEN_BUCKET)
    public String tokenBucket() {
        return ALLOWED;
    }

    @GetMapping("/leaky-bucket")
    @RateLimited(name = "leaky-bucket", rate = "5/5s", key = "caller.ip", algorithm = LEAKY_BUCKET, maxWait = "4s")
    public String leakyBucket() {
        return ALLOWED;
    }

    @GetMapping("/sliding-log")
    @RateLimited(name = "sliding-log", rate = "5/5s", key = "caller.ip", algorithm = SLIDING_LOG)
    public String slidingLog() {
        return ALLOWED;
    }

    @GetMapping("/sliding-window")
    @RateLimited(name = "sliding-window", rate = "5/5s", key = "caller.ip", algorithm = SLIDING_WINDOW)
    public String slidingWindow() {
        return ALLOWED;
    }

    @GetMapping("/fixed-window")
    @RateLimited(name = "fixed-window", rate = "5/5s", key = "caller.ip", algorithm = FIXED_WINDOW)
    public String fixedWindow() {
        return ALLOWED;
    }
}
