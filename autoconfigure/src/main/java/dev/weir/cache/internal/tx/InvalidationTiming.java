package dev.weir.cache.internal.tx;

import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.util.StringUtils;

/** When to invalidate, if the caller has a transaction. */
public enum InvalidationTiming {
    AFTER_COMMIT,
    /** The method's writes are final when it returns, as it has its own transaction or none. */
    AT_ONCE,
    /** The method names a transaction manager, which may or may not be its caller's. */
    BOTH;

    /** Takes the method's own {@code @Transactional}, or null if it has none. */
    public static InvalidationTiming of(@Nullable TransactionAttribute attribute) {
        if (attribute == null) {
            return AFTER_COMMIT;
        }
        return switch (attribute.getPropagationBehavior()) {
            case TransactionDefinition.PROPAGATION_REQUIRES_NEW, TransactionDefinition.PROPAGATION_NOT_SUPPORTED ->
                AT_ONCE;
            default -> StringUtils.hasText(attribute.getQualifier()) ? BOTH : AFTER_COMMIT;
        };
    }
}
