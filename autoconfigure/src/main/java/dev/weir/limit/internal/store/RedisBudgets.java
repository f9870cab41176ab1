package dev.weir.limit.internal.store;

import dev.weir.internal.redis.RedisGateway;
import dev.weir.internal.redis.Script;
import dev.weir.internal.redis.SharedScript;
import dev.weir.internal.redis.Traffic;
import dev.weir.limit.Algorithm;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.model.LimitSpec;
import java.nio.ByteBuffer;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoField;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The budgets in Redis. The top of {@code limit.lua} describes the arguments and the reply. */
public final class RedisBudgets implements BudgetStore {

    private static final Script SCRIPT = Script.of(
            RedisBudgets.class,
            "common.lua",
            "bucket.lua",
            "sliding-log.lua",
            "sliding-window.lua",
            "fixed-window.lua",
            "limit.lua");

    private static final byte TAKE = 1;
    private static final byte PEEK = 2;
    private static final byte SETTLE = 3;
    private static final byte RESET = 4;
    private static final int SHADOW = 1;
    private static final int RECEIPT = 2;
    private static final int CALENDAR = 4;

    private static final int FIXED_BYTES = 3 + 6 * Double.BYTES;
    private static final int CALENDAR_BYTES = 4 * Double.BYTES;
    private static final double REDIS_CLOCK = -1;

    /** A member of a sliding log takes Redis about a microsecond. A call that writes more than this is a long one. */
    private static final long MOST_MEMBERS_IN_SHORT_CALL = 100;

    private final RedisGateway gateway;
    private final SharedScript shortCalls;

    /** These have a queue of their own, so that other limits do not wait for all of them. */
    private final SharedScript longCalls;

    private final @Nullable Clock testClock;
    private volatile Consumer<LimitResult> listener = result -> {};

    public RedisBudgets(RedisGateway gateway, @Nullable Clock testClock) {
        this.gateway = gateway;
        this.shortCalls = gateway.share(SCRIPT, Traffic.LIMITS);
        this.longCalls = gateway.share(SCRIPT, Traffic.LIMITS);
        this.testClock = testClock;
    }

    @Override
    public CompletableFuture<List<LimitResult>> decide(List<PermitRequest> requests, boolean take) {
        List<String> keys = new ArrayList<>(requests.size());
        List<byte[]> args = new ArrayList<>(requests.size());
        long members = 0;
        for (PermitRequest request : requests) {
            members += take ? request.logMembers() : 0;
            keys.add(request.key());
            args.add(encode(take ? TAKE : PEEK, request, request.cost(), null));
        }
        return run(keys, args, members).thenApply(reply -> {
            List<LimitResult> results = new ArrayList<>(requests.size());
            for (int i = 0; i < requests.size(); i++) {
                results.add(decode(requests.get(i), reply.get(i)));
                listener.accept(results.get(i));
            }
            return results;
        });
    }

    @Override
    public CompletableFuture<?> settle(LimitResult made, long change) {
        PermitRequest request = made.request();
        long members = request.spec().algorithm() == Algorithm.SLIDING_LOG
                ? Math.min(Math.abs(change), LimitSpec.MAX_LOG_COUNT)
                : 0;
        return run(List.of(request.key()), List.of(encode(SETTLE, request, change, made.receipt())), members)
                .thenAccept(reply -> listener.accept(decode(request, reply.get(0))));
    }

    @Override
    public CompletableFuture<?> reset(String key) {
        // Deleting a full log takes about a tenth of the time to write it.
        return run(List.of(key), List.of(new byte[] {RESET}), key.contains(":sl:") ? LimitSpec.MAX_LOG_COUNT / 10 : 0);
    }

    @Override
    public void onAnswer(Consumer<LimitResult> listener) {
        this.listener = listener;
    }

    private CompletableFuture<List<Object>> run(List<String> keys, List<byte[]> args, long members) {
        return (members > MOST_MEMBERS_IN_SHORT_CALL ? longCalls : shortCalls).run(keys, args, members);
    }

    @Override
    public int slot(String key) {
        return gateway.slot(key);
    }

    @Override
    public Duration timeout() {
        return gateway.timeout();
    }

    private byte[] encode(byte operation, PermitRequest request, long cost, @Nullable ByteBuffer receipt) {
        LimitSpec spec = request.spec();
        boolean calendar = spec.followsCalendar();
        Instant testTime = testClock == null ? null : testClock.instant();
        int size = FIXED_BYTES + (calendar ? CALENDAR_BYTES : 0) + (receipt == null ? 0 : receipt.remaining());
        ByteBuffer arg = ByteBuffer.allocate(size)
                .put(operation)
                .put(code(spec))
                .put((byte) ((request.isShadow() ? SHADOW : 0)
                        | (request.refundable() ? RECEIPT : 0)
                        | (calendar ? CALENDAR : 0)))
                .putDouble(testTime == null ? REDIS_CLOCK : (double) micros(testTime))
                .putDouble((double) spec.size())
                .putDouble((double) spec.count())
                .putDouble((double) spec.periodMicros())
                .putDouble((double) cost)
                .putDouble((double) request.maxWaitMicros());
        if (calendar) {
            Instant now = testTime != null ? testTime : Instant.now();
            for (long boundary : spec.rate().period().boundariesMicros(now, spec.zone())) {
                arg.putDouble((double) boundary);
            }
        }
        return (receipt == null ? arg : arg.put(receipt.duplicate())).array();
    }

    static long micros(Instant time) {
        return time.getEpochSecond() * 1_000_000 + time.getLong(ChronoField.MICRO_OF_SECOND);
    }

    private static byte code(LimitSpec spec) {
        return switch (spec.algorithm()) {
            case TOKEN_BUCKET -> 1;
            case LEAKY_BUCKET -> 2;
            case SLIDING_LOG -> 3;
            case SLIDING_WINDOW -> 4;
            case FIXED_WINDOW -> 5;
        };
    }

    private static LimitResult decode(PermitRequest request, Object element) {
        ByteBuffer reply = ByteBuffer.wrap((byte[]) element);
        long retry = (long) reply.getDouble();
        long delay = (long) reply.getDouble();
        long remaining = (long) reply.getDouble();
        long untilFull = (long) reply.getDouble();
        long untilMore = (long) reply.getDouble();
        ByteBuffer receipt = reply.hasRemaining() ? reply : null;
        return new LimitResult(
                request, LimitResult.Source.STORE, retry, delay, remaining, untilFull, untilMore, receipt);
    }
}
