package dev.weir.limit.internal;

import dev.weir.internal.redis.RedisGateway;
import dev.weir.internal.redis.Script;
import dev.weir.internal.redis.SharedScript;
import java.nio.ByteBuffer;
import java.time.Clock;
import java.time.Instant;
import java.time.temporal.ChronoField;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The budgets in Redis. It speaks the protocol at the top of {@code limit.lua}. */
final class RedisBudgets {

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

    private final SharedScript script;
    private final @Nullable Clock testClock;

    RedisBudgets(RedisGateway gateway, @Nullable Clock testClock) {
        this.script = gateway.share(SCRIPT);
        this.testClock = testClock;
    }

    /** Rules on charges of one slot. With {@code take}, it makes all of them or none. */
    CompletableFuture<List<Ruling>> rule(List<Charge> charges, boolean take) {
        List<String> keys = new ArrayList<>(charges.size());
        List<byte[]> args = new ArrayList<>(charges.size());
        for (Charge charge : charges) {
            keys.add(charge.key());
            args.add(encode(take ? TAKE : PEEK, charge, charge.cost(), null));
        }
        return script.run(keys, args).thenApply(reply -> {
            List<Ruling> rulings = new ArrayList<>(charges.size());
            for (int i = 0; i < charges.size(); i++) {
                rulings.add(decode(charges.get(i), ByteBuffer.wrap((byte[]) reply.get(i))));
            }
            return rulings;
        });
    }

    /** Adds to a charge that was made, or with a negative change refunds part of it. */
    CompletableFuture<?> settle(Ruling made, long change) {
        return script.run(List.of(made.charge().key()), List.of(encode(SETTLE, made.charge(), change, made.receipt())));
    }

    CompletableFuture<?> reset(String key) {
        return script.run(List.of(key), List.of(new byte[] {RESET}));
    }

    private byte[] encode(byte operation, Charge charge, long cost, @Nullable ByteBuffer receipt) {
        LimitSpec spec = charge.spec();
        boolean calendar = spec.followsCalendar();
        Instant testTime = testClock == null ? null : testClock.instant();
        ByteBuffer arg = ByteBuffer.allocate(
                        3 + Double.BYTES * (calendar ? 10 : 6) + (receipt == null ? 0 : receipt.remaining()))
                .put(operation)
                .put(code(spec))
                .put((byte) ((charge.isShadow() ? SHADOW : 0)
                        | (charge.refundable() ? RECEIPT : 0)
                        | (calendar ? CALENDAR : 0)))
                .putDouble(testTime == null ? -1 : (double) micros(testTime))
                .putDouble((double) spec.size())
                .putDouble((double) spec.count())
                .putDouble((double) spec.periodMicros())
                .putDouble((double) cost)
                .putDouble((double) charge.maxWaitMicros());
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

    private static Ruling decode(Charge charge, ByteBuffer reply) {
        return new Ruling(
                charge,
                Ruling.Source.REDIS,
                (long) reply.getDouble(),
                (long) reply.getDouble(),
                (long) reply.getDouble(),
                (long) reply.getDouble(),
                (long) reply.getDouble(),
                reply.hasRemaining() ? reply : null);
    }
}
