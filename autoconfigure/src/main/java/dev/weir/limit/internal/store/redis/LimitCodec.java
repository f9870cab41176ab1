package dev.weir.limit.internal.store.redis;

import dev.weir.internal.redis.Args;
import dev.weir.limit.Algorithm;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.Permit;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.model.LimitClock;
import dev.weir.limit.internal.rate.Ban;
import dev.weir.limit.internal.rate.LimitSpec;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Writes the arguments of {@code limit.lua} and reads its replies. The top of that file describes both. */
public record LimitCodec(LimitClock clock) {

    static final byte TAKE = 1;
    static final byte PEEK = 2;
    static final byte SETTLE = 3;
    static final byte RESET = 4;

    private static final int SHADOW = 1;
    private static final int RECEIPT = 2;
    private static final int CALENDAR = 4;
    private static final int BAN = 8;
    private static final int IF_IN_USE = 16;
    private static final int FLAGS_AT = 2;

    private static final byte CONCURRENT = 6;
    private static final byte UNLIMITED = 7;
    private static final byte SLICED_LOG = 8;

    private static final int FIXED_BYTES = 3 + 6 * Double.BYTES;
    private static final int CALENDAR_BYTES = 4 * Double.BYTES;
    private static final int BAN_BYTES = 4 * Double.BYTES;
    private static final int BAN_BEGAN_AT = 6 * Double.BYTES;
    private static final int BUCKET_RECEIPT_COST_AT = 3 * Double.BYTES;
    private static final double COUNT_NO_REFUSAL = -1;

    byte[] encode(byte operation, PermitRequest request, long cost, @Nullable ByteBuffer receipt) {
        LimitSpec spec = request.spec();
        boolean calendar = spec.followsCalendar();
        boolean ban = operation != SETTLE && request.limit().looksForBlocks();
        Permit permit = request.permit();
        ByteBuffer last = permit != null ? ByteBuffer.wrap(Args.of(permit.id())) : receipt;
        int size = FIXED_BYTES
                + (calendar ? CALENDAR_BYTES : 0)
                + (ban ? BAN_BYTES : 0)
                + (last == null ? 0 : last.remaining());
        ByteBuffer arg = ByteBuffer.allocate(size)
                .put(operation)
                .put(code(spec))
                .put((byte) ((request.isShadow() ? SHADOW : 0)
                        | (request.refundable() ? RECEIPT : 0)
                        | (calendar ? CALENDAR : 0)
                        | (ban ? BAN : 0)
                        | (request.of().inClear() ? IF_IN_USE : 0)))
                .putDouble((double) clock.forScript())
                .putDouble((double) spec.size())
                .putDouble((double) spec.count() / spec.countUnit())
                .putDouble((double) spec.periodMicros() / spec.countUnit())
                .putDouble((double) cost)
                .putDouble((double) request.maxWaitMicros());
        if (calendar) {
            for (long boundary : spec.rate().period().boundariesMicros(clock.instant(), spec.zone())) {
                arg.putDouble((double) boundary);
            }
        }
        if (ban) {
            putBan(arg, request);
        }
        return (last == null ? arg : arg.put(last.duplicate())).array();
    }

    private static void putBan(ByteBuffer arg, PermitRequest request) {
        Ban ban = request.ban();
        if (ban == null) {
            arg.putDouble(COUNT_NO_REFUSAL).putDouble(0).putDouble(0).putDouble(0);
        } else {
            arg.putDouble((double) ban.after().count())
                    .putDouble((double) ban.periodMicros())
                    .putDouble((double) ban.durationMicros())
                    .putDouble((double) request.patienceMicros());
        }
    }

    static boolean looksForBlock(byte[] arg) {
        return (arg[FLAGS_AT] & BAN) != 0;
    }

    private static byte code(LimitSpec spec) {
        Algorithm algorithm = spec.algorithm();
        if (spec.isUnlimited()) {
            return UNLIMITED;
        }
        if (algorithm == null) {
            return CONCURRENT;
        }
        return switch (algorithm) {
            case TOKEN_BUCKET -> 1;
            case LEAKY_BUCKET -> 2;
            case SLIDING_LOG -> spec.isSliced() ? SLICED_LOG : 3;
            case SLIDING_WINDOW -> 4;
            case FIXED_WINDOW -> 5;
        };
    }

    static LimitResult decode(PermitRequest request, byte[] arg, byte[] element) {
        ByteBuffer reply = ByteBuffer.wrap(element);
        long retry = (long) reply.getDouble();
        long delay = (long) reply.getDouble();
        long remaining = (long) reply.getDouble();
        long untilFull = (long) reply.getDouble();
        long untilMore = (long) reply.getDouble();
        long blockedFor = 0;
        if (looksForBlock(arg)) {
            blockedFor = (long) reply.getDouble();
            reply.position(BAN_BEGAN_AT + Double.BYTES);
        }
        ByteBuffer receipt = reply.hasRemaining() ? reply : null;
        LimitResult result = request.spec().isConcurrent()
                ? LimitResult.ofPermits(request, LimitResult.Source.STORE, retry == 0, remaining)
                : new LimitResult(
                        request, LimitResult.Source.STORE, retry, delay, remaining, untilFull, untilMore, 0, receipt);
        return result.withBlock(blockedFor);
    }

    /**
     * Returns a bucket's receipt for one call's part of a larger charge, so that the call can refund no more than that.
     */
    public static ByteBuffer partOf(ByteBuffer receipt, long cost) {
        return ByteBuffer.allocate(receipt.remaining())
                .put(receipt.duplicate())
                .putDouble(BUCKET_RECEIPT_COST_AT, (double) cost)
                .flip();
    }

    /** Returns whether the call that a blocked reply answers is the one that got its key banned. */
    static boolean beganBan(byte[] element) {
        return ByteBuffer.wrap(element).getDouble(BAN_BEGAN_AT) != 0;
    }
}
