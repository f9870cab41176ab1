package dev.weir.limit.internal.store;

import dev.weir.internal.redis.RedisGateway;
import dev.weir.internal.redis.Script;
import dev.weir.internal.redis.SharedScript;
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

    private final RedisGateway gateway;
    private final SharedScript script;
    private final @Nullable Clock testClock;

    public RedisBudgets(RedisGateway gateway, @Nullable Clock testClock) {
        this.gateway = gateway;
        this.script = gateway.share(SCRIPT);
        this.testClock = testClock;
    }

    @Override
    public CompletableFuture<List<LimitResult>> decide(List<PermitRequest> requests, boolean take) {
        List<String> keys = new ArrayList<>(requests.size());
        List<byte[]> args = new ArrayList<>(requests.size());
        for (PermitRequest request : requests) {
            keys.add(request.key());
            args.add(encode(take ? TAKE : PEEK, request, request.cost(), null));
        }
        return script.run(keys, args).thenApply(reply -> {
            List<LimitResult> results = new ArrayList<>(requests.size());
            for (int i = 0; i < requests.size(); i++) {
                results.add(decode(requests.get(i), ByteBuffer.wrap((byte[]) reply.get(i))));
            }
            return results;
        });
    }

    @Override
    public CompletableFuture<?> settle(LimitResult made, long change) {
        return script.run(
                List.of(made.request().key()), List.of(encode(SETTLE, made.request(), change, made.receipt())));
    }

    @Override
    public CompletableFuture<?> reset(String key) {
        return script.run(List.of(key), List.of(new byte[] {RESET}));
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

    private static LimitResult decode(PermitRequest request, ByteBuffer reply) {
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
