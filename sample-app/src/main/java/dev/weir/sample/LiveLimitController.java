package dev.weir.sample;

import static org.springframework.http.HttpStatus.BAD_REQUEST;
import static org.springframework.http.HttpStatus.SERVICE_UNAVAILABLE;

import dev.weir.limit.Decision;
import dev.weir.limit.Limit;
import dev.weir.limit.RateLimited;
import dev.weir.limit.RateLimiter;
import dev.weir.limit.RateLimiters;
import jakarta.servlet.http.HttpServletRequest;
import java.time.Duration;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** A limit that the visitor changes while it is in use. Its rate and its ban are in {@code application.yaml}. */
@RestController
@RequestMapping("/api/live")
class LiveLimitController {

    private static final int HIGHEST_RATE = 100;

    private final RateLimiter limiter;

    LiveLimitController(RateLimiters limiters) {
        this.limiter = limiters.get("live");
    }

    @GetMapping("/call")
    @RateLimited(name = "live", key = "#request.remoteAddr")
    public String call(HttpServletRequest request) {
        return "allowed\n";
    }

    @GetMapping
    public State state(HttpServletRequest request) {
        Decision now = limiter.peek(request.getRemoteAddr());
        Duration banned = now.blocked() ? now.retryAfter().orElseThrow() : Duration.ZERO;
        return new State(now.limit(), banned.plusMillis(999).toSeconds());
    }

    @PutMapping("/override")
    public State override(@RequestParam int perSecond, HttpServletRequest request) {
        if (perSecond < 1 || perSecond > HIGHEST_RATE) {
            throw new ResponseStatusException(BAD_REQUEST, "perSecond must be from 1 to " + HIGHEST_RATE + ".");
        }
        return after(limiter.override(Limit.of(perSecond + "/s"), Duration.ofMinutes(5)), request);
    }

    @DeleteMapping("/override")
    public State removeOverride(HttpServletRequest request) {
        return after(limiter.removeOverride(), request);
    }

    @PutMapping("/ban")
    public State ban(HttpServletRequest request) {
        return after(limiter.block(request.getRemoteAddr(), Duration.ofSeconds(30)), request);
    }

    @DeleteMapping("/ban")
    public State unban(HttpServletRequest request) {
        return after(limiter.reset(request.getRemoteAddr()), request);
    }

    /** A command that timed out may have run, or may still. */
    private State after(boolean confirmed, HttpServletRequest request) {
        if (!confirmed) {
            throw new ResponseStatusException(
                    SERVICE_UNAVAILABLE,
                    "Redis did not confirm the change, so the outcome is unknown. Look again when it is back.");
        }
        return state(request);
    }

    record State(long perSecond, long bannedForSeconds) {}
}
