package dev.weir.limit.internal;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * One limit's answer to a {@link Charge}. Times are microseconds.
 *
 * @param retry the time until the cost fits: 0 if it does, or {@link #NEVER}
 * @param delay how long an admitted call must wait for its turn
 * @param untilFull the time until the whole budget is back
 * @param untilMore the time until one more permit is back
 * @param receipt what identifies a refundable charge that was made in Redis
 */
public record Ruling(
        Charge charge,
        Source source,
        long retry,
        long delay,
        long remaining,
        long untilFull,
        long untilMore,
        @Nullable ByteBuffer receipt) {

    static final long NEVER = -1;

    /** Who ruled: Redis, or the failure policy of that name. */
    public enum Source {
        REDIS,
        LOCAL,
        ALLOW,
        DENY
    }

    static Ruling allowing(Charge charge) {
        return new Ruling(charge, Source.ALLOW, 0, 0, charge.spec().size(), 0, 0, null);
    }

    static Ruling denying(Charge charge) {
        return new Ruling(charge, Source.DENY, NEVER, 0, 0, 0, 0, null);
    }

    boolean fits() {
        return retry == 0;
    }

    public boolean refuses() {
        return retry != 0 && !charge.isShadow();
    }

    /** Returns whether an HTTP caller is told of this limit. */
    public boolean isAdvertised() {
        Policy policy = charge.limit().policy();
        return !policy.shadow() && !policy.outbound() && (source == Source.REDIS || source == Source.LOCAL);
    }

    /** Returns this as it stands once its charge has been given back. */
    Ruling handedBack() {
        long left = Math.min(remaining + charge.cost(), charge.spec().size());
        return new Ruling(charge, source, retry, 0, left, untilFull, untilMore, null);
    }
}
