package dev.weir.limit.internal.store;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Expiry;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.rate.LimitSpec;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/**
 * How each budget stood when Redis last answered for it, kept until it is full again. An outage starts from there, so
 * that it hands out no fresh budget.
 */
final class LastKnown {
    private static final int MAX_KEYS = 50_000;
    private static final long SPARE_MICROS = 60_000_000;

    /**
     * The permits in use, with times in microseconds on this node's clock. They stay in use until {@code drainsFrom},
     * and then drain evenly until {@code fullAt}.
     *
     * @param refusedUntil when a window will have room for {@code refusedCost}, which may be later than even draining says
     */
    record Usage(double used, long at, long drainsFrom, long fullAt, long refusedCost, long refusedUntil) {
        static Usage none(long now) {
            return new Usage(0, now, now, now, 0, now);
        }

        double usedAt(long now) {
            if (now >= fullAt) {
                return 0;
            }
            return now <= drainsFrom ? used : used * (double) (fullAt - now) / (double) (fullAt - drainsFrom);
        }

        /** Returns the time until this many of the permits that are now in use are back. */
        long untilBack(double permits, long now) {
            long start = Math.min(Math.max(now, drainsFrom), Math.max(now, fullAt));
            double share = permits >= usedAt(now) ? 1 : permits / usedAt(now);
            return start - now + (long) Math.ceil(share * (double) Math.max(fullAt - start, 0));
        }
    }

    /** A key's entry. That of a busy key is kept for longer than its usage needs, so that most answers only replace the usage. */
    private static final class Entry {

        final long keptUntil;
        volatile Usage usage;

        Entry(Usage usage, long keptUntil) {
            this.usage = usage;
            this.keptUntil = keptUntil;
        }
    }

    private final LongSupplier clock;
    private final Cache<String, Entry> withRoom;

    /** Kept apart, so that a flood of other keys does not push them out. */
    private final Cache<String, Entry> spent;

    LastKnown(LongSupplier clock) {
        this.clock = clock;
        this.withRoom = untilFull(clock);
        this.spent = untilFull(clock);
    }

    private static Cache<String, Entry> untilFull(LongSupplier clock) {
        return Caffeine.newBuilder()
                .maximumSize(MAX_KEYS)
                .ticker(() -> TimeUnit.MICROSECONDS.toNanos(clock.getAsLong()))
                .expireAfter(Expiry.<String, Entry>writing(
                        (key, entry) -> Duration.of(entry.keptUntil - entry.usage.at, ChronoUnit.MICROS)))
                .executor(Runnable::run)
                .build();
    }

    void learn(LimitResult answer) {
        PermitRequest request = answer.request();
        LimitSpec spec = request.spec();
        long now = clock.getAsLong();
        double used = (double) (spec.size() - answer.remaining());
        if (spec.isBucket()) {
            // The time to drain also tells of debt and of parts of a permit, but it is rounded up.
            double level = (double) answer.untilFull() * spec.count() / spec.periodMicros();
            used = answer.untilMore() > spec.microsFor(1) ? level : Math.min(used, level);
        }
        Usage usage = spec.isBucket()
                ? new Usage(used, now, now, now + answer.untilFull(), 0, now)
                : ofWindow(answer, used, now);
        boolean isSpent = answer.retry() > 0 || answer.remaining() == 0 || usage.refusedUntil > now;
        Entry known = isSpent ? null : withRoom.getIfPresent(request.key());
        if (known != null && usage.fullAt <= known.keptUntil) {
            known.usage = usage;
            return;
        }
        long spare = known == null ? 0 : SPARE_MICROS;
        (isSpent ? spent : withRoom).put(request.key(), new Entry(usage, usage.fullAt + spare));
        (isSpent ? withRoom : spent).invalidate(request.key());
    }

    /** An earlier refusal stands until an answer shows room for its cost, or a later one outlasts it. */
    private Usage ofWindow(LimitResult answer, double used, long now) {
        long refusedUntil = now + Math.max(answer.retry(), 0);
        Entry earlier = spent.getIfPresent(answer.request().key());
        Usage before = earlier == null ? null : earlier.usage;
        Usage standing = before != null && before.refusedUntil > refusedUntil && answer.remaining() < before.refusedCost
                ? before
                : null;
        return new Usage(
                used,
                now,
                now + answer.untilMore(),
                now + answer.untilFull(),
                standing != null ? standing.refusedCost : answer.request().cost(),
                standing != null ? standing.refusedUntil : refusedUntil);
    }

    Usage of(String key, long now) {
        Entry entry = spent.getIfPresent(key);
        entry = entry != null ? entry : withRoom.getIfPresent(key);
        Usage usage = entry != null ? entry.usage : null;
        return usage != null && now < usage.fullAt ? usage : Usage.none(now);
    }

    void forget(String key) {
        spent.invalidate(key);
        withRoom.invalidate(key);
    }

    void forgetAll() {
        spent.invalidateAll();
        withRoom.invalidateAll();
    }
}
