package dev.weir.cache.internal;

import dev.weir.internal.aop.AdvisedMethod;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.util.StringUtils;

/** When a method's writes become final if its caller has a transaction. The cache is outside the method's own. */
enum Finality {
    WITH_CALLER,
    ON_RETURN,
    /** The method names a transaction manager, which may or may not be its caller's. */
    EITHER;

    static Finality of(AdvisedMethod site) {
        TransactionAttribute attribute =
                new AnnotationTransactionAttributeSource(false).getTransactionAttribute(site.method(), site.type());
        if (attribute == null) {
            return WITH_CALLER;
        }
        return switch (attribute.getPropagationBehavior()) {
            case TransactionDefinition.PROPAGATION_REQUIRES_NEW, TransactionDefinition.PROPAGATION_NOT_SUPPORTED ->
                ON_RETURN;
            default -> StringUtils.hasText(attribute.getQualifier()) ? EITHER : WITH_CALLER;
        };
    }
}
