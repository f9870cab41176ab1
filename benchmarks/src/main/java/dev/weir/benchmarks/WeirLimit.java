package dev.weir.benchmarks;

import static dev.weir.benchmarks.Workload.check;

import dev.weir.benchmarks.Work.Limiting;
import dev.weir.limit.Decision;
import dev.weir.limit.RateLimitExceededException;
import dev.weir.limit.RateLimited;
import dev.weir.limit.RateLimiter;
import dev.weir.limit.RateLimiters;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Calls a {@code @RateLimited} method. A refusal is thrown and caught, as in an application. */
final class WeirLimit implements Workload {

    private final Limiting work;
    private final WeirApp app;
    private final Predicate<String> method;
    private final String[] users;
    private final LongAdder degradedRefusals = new LongAdder();
    private long degradedBefore;
    private long meteredBefore;
    private long chargedBefore;

    WeirLimit(Limiting work, int port, Class<?>... otherBeans) {
        this.work = work;
        this.users = work.users();
        this.app = new WeirApp(
                port,
                Stream.concat(Stream.of(Api.class), Stream.of(otherBeans)).toList(),
                "weir.limits.prefetching.prefetch=" + Limiting.PREFETCH,
                "weir.limits.emptied.prefetch=" + Limiting.PREFETCH);
        Api api = app.bean(Api.class);
        this.method = switch (work.name()) {
            case "open" -> api::open;
            case "flooded" -> api::flooded;
            case "prefetching" -> api::prefetching;
            case "emptied" -> api::emptied;
            default -> api::hourly;
        };
    }

    /** The same limit, through {@link RateLimiter#tryAcquireAsync}. */
    Workload async(int inFlight) {
        RateLimiter limiter = app.bean(RateLimiters.class).get(work.name());
        return new InFlight(
                inFlight, this, key -> limiter.tryAcquireAsync(users[key]).thenApply(Decision::allowed));
    }

    @Override
    public boolean call(int key) {
        try {
            return method.test(users[key]);
        } catch (RateLimitExceededException refusal) {
            if (refusal.decision().degraded()) {
                degradedRefusals.increment();
            }
            return false;
        }
    }

    @Override
    public void begin() {
        chargedBefore = charged();
        degradedBefore = degraded();
        meteredBefore = metered();
    }

    @Override
    public void verify(Window window) {
        long degraded = degraded() - degradedBefore;
        check(degraded == 0, degraded + " decisions were degraded");
        long metered = metered() - meteredBefore;
        check(metered == window.calls(), "the meters counted " + metered + " of " + window.calls() + " decisions");
        if (work.name().equals("open")) {
            long charged = charged() - chargedBefore;
            // Reading the buckets takes time too, in which they refill.
            long refilled = work.keys() * work.refillIn(window.seconds() + 10);
            check(
                    charged <= window.calls() && charged >= window.calls() - refilled,
                    "Redis was charged for " + charged + " of " + window.calls() + " calls");
        }
    }

    private long degraded() {
        return decisions("degraded") + degradedRefusals.sum();
    }

    private long metered() {
        return decisions("allowed") + decisions("refused");
    }

    private long decisions(String outcome) {
        return app.counted("weir.limit.decisions", "outcome", outcome);
    }

    private long charged() {
        RateLimiter limiter = app.bean(RateLimiters.class).get(work.name());
        return Crowd.sum(0, users.length, key -> {
            Decision state = WeirApp.peekInRedis(limiter, users[key]);
            check(state.limit() == work.capacity(), "unexpected state: " + state);
            return state.limit() - state.remaining();
        });
    }

    @Override
    public void close() {
        app.close();
    }

    /** One method for each kind of {@link Limiting}. */
    static class Api {

        @RateLimited(name = "open", rate = "1/10s", capacity = "30000000", key = "#user")
        public boolean open(String user) {
            return true;
        }

        @RateLimited(name = "flooded", rate = "100/1m", key = "#user")
        public boolean flooded(String user) {
            return true;
        }

        @RateLimited(name = "prefetching", rate = "100000000/1s", key = "#user")
        public boolean prefetching(String user) {
            return true;
        }

        @RateLimited(name = "emptied", rate = "100000/1s", capacity = "10000", key = "#user")
        public boolean emptied(String user) {
            return true;
        }

        @RateLimited(name = "hourly", rate = "10/1h", key = "#user")
        public boolean hourly(String user) {
            return true;
        }
    }
}
