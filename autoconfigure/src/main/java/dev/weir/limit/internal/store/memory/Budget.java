package dev.weir.limit.internal.store.memory;

import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.model.LimitClock;
import dev.weir.limit.internal.rate.LimitSpec;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One rate's budget for one key: what Redis last said of it, and on top of that what this node has charged by itself.
 * It is loaded, used and stored under one lock, as {@code limit.lua} does in one script.
 */
final class Budget {

    /** About ten years. */
    private static final long LONGEST = 320_000_000_000_000L;

    /**
     * What is kept between calls.
     *
     * @param all everything that is known to be in use
     * @param own the part that Redis does not know of. It outlasts an outage, so that a Redis which comes and goes does
     *     not hand out a fresh budget each time
     * @param spentUntil when a window that Redis found spent has room again, by {@link LimitClock#local}. Redis does
     *     not say how large a debt is, so the count alone would free the key too early
     */
    private record Stored(Usage all, @Nullable Usage own, long spentUntil, long idleFrom, boolean holdsBack)
            implements KeyStates.State {

        @Override
        public int weight() {
            return all.weight() + (own == null ? 0 : own.weight() - 1);
        }
    }

    private final KeyStates states;
    private final PermitRequest request;
    private final LimitSpec spec;
    private final LimitClock clock;
    private final long now;
    private final @Nullable Stored stored;
    private final Usage all;
    private @Nullable Usage own;

    Budget(KeyStates states, PermitRequest request, LimitClock clock, long now) {
        this.states = states;
        this.request = request;
        this.spec = request.spec();
        this.clock = clock;
        this.now = now;
        this.stored = states.get(request.key()) instanceof Stored found ? found : null;
        this.all = load(stored == null ? null : stored.all, request, now);
        this.own = stored == null || stored.own == null ? null : load(stored.own, request, now);
    }

    /** Stores what Redis has said of a budget. This follows every round trip, so it does no more than it must. */
    static void learn(KeyStates states, LimitResult answer, LimitClock clock) {
        PermitRequest request = answer.request();
        boolean bucket = request.spec().isBucket();
        long now = clock.micros();
        Stored before = states.get(request.key()) instanceof Stored found ? found : null;
        Usage own = before == null || before.own == null ? null : load(before.own, request, now);
        Usage all = load(before == null || bucket ? null : before.all, request, now);
        all.learn(request.spec().size() - answer.remaining(), answer.untilFull());
        long unknownToRedis = own == null ? 0 : own.used();
        long untilFull = answer.untilFull();
        if (unknownToRedis > 0) {
            all.add(unknownToRedis);
            untilFull = all.untilFits(request.spec().size());
        }
        long spentUntil = answer.remaining() == 0 && !bucket ? clock.local() + answer.untilMore() : Long.MIN_VALUE;
        states.put(
                request.key(),
                new Stored(
                        all,
                        unknownToRedis > 0 ? own : null,
                        spentUntil,
                        now + untilFull,
                        answer.remaining() == 0 || answer.retry() > 0));
    }

    private static Usage load(@Nullable Usage stored, PermitRequest request, long now) {
        LimitSpec spec = request.spec();
        return switch (Objects.requireNonNull(spec.algorithm())) {
            case TOKEN_BUCKET, LEAKY_BUCKET -> new Bucket((Bucket) stored, request, now);
            case SLIDING_LOG -> new SlidingLog((SlidingLog) stored, spec, now);
            case SLIDING_WINDOW -> new SlidingWindow((SlidingWindow) stored, spec, now);
            case FIXED_WINDOW -> new FixedWindow((FixedWindow) stored, spec, now);
        };
    }

    /**
     * A token bucket lends permits that it will have within {@code maxWait}. A leaky bucket holds the call until all
     * before it have left. A window has no turns to give, so its caller waits and asks again.
     */
    LimitResult judge(LimitResult.Source source) {
        if (request.cost() > spec.size()) {
            return describe(source, LimitResult.NEVER, 0, null);
        }
        long retry = untilFits(request.cost());
        long wait = 0;
        if (request.isPaced()) {
            wait = untilFits(spec.size());
            retry = Math.max(retry, wait - request.maxWaitMicros());
        } else if (spec.isBucket() && request.maxWaitMicros() > 0) {
            wait = retry;
            retry = Math.max(retry - request.maxWaitMicros(), 0);
        }
        return describe(source, Math.min(retry, LONGEST), wait, null);
    }

    /** Charges a call that was judged to fit. */
    LimitResult charge(LimitResult judged) {
        if (request.of().inClear() && all.used() == 0) {
            return judged;
        }
        if (all instanceof Bucket bucket && !request.isPaced() && (request.refundable() || bucket.hasReceipts())) {
            bucket.drainUntil(now + judged.delay(), spec.count());
        }
        Usage here = add(request.cost());
        ByteBuffer receipt = null;
        if (request.refundable()) {
            long[] ofAll = all.receipt(request.cost());
            receipt = ByteBuffer.allocate(2 * ofAll.length * Long.BYTES);
            receipt.asLongBuffer().put(ofAll).put(here.receipt(request.cost()));
        }
        if (request.cost() > 0 || all.changed) {
            save();
        }
        return describe(judged.source(), 0, judged.delay(), receipt);
    }

    LimitResult settle(long change, @Nullable ByteBuffer receipt) {
        if (change < 0) {
            LongBuffer numbers = Objects.requireNonNull(receipt).asLongBuffer();
            all.refund(-change, numbers.duplicate());
            if (own != null) {
                own.refund(-change, numbers.position(numbers.limit() / 2));
            }
        } else if (!request.of().inClear() || all.used() > 0) {
            add(change);
        }
        save();
        return describe(LimitResult.Source.STORE, 0, 0, null);
    }

    /** Returns the permits that this node has charged by itself, and that are still in use. */
    long chargedHere() {
        return own == null ? 0 : own.used();
    }

    void forgetWhatWasChargedHere() {
        own = null;
        save();
    }

    /** Stores a new rate, or a move back with the clock, although nothing was charged. */
    void saveIfChanged() {
        if (all.changed) {
            save();
        }
    }

    private Usage add(long permits) {
        own = own != null ? own : load(null, request, now);
        own.add(permits);
        all.add(permits);
        return own;
    }

    private void save() {
        long spentUntil = stored == null ? Long.MIN_VALUE : stored.spentUntil;
        states.put(
                request.key(),
                new Stored(
                        all, own, spentUntil, now + untilFits(spec.size()), all.used() + request.cost() > spec.size()));
    }

    private long untilFits(long cost) {
        long local = clock.local();
        return Math.max(
                all.untilFits(cost),
                stored != null && cost > 0 && stored.spentUntil > local ? stored.spentUntil - local : 0);
    }

    private LimitResult describe(LimitResult.Source source, long retry, long wait, @Nullable ByteBuffer receipt) {
        long remaining = untilFits(1) > 0 ? 0 : spec.size() - all.used();
        long full = Math.min(untilFits(spec.size()), LONGEST);
        long more = Math.min(untilFits(Math.min(remaining + 1, spec.size())), LONGEST);
        return new LimitResult(request, source, retry, wait, remaining, full, more, 0, receipt);
    }
}
