package dev.weir.cache.internal.tx;

import static java.util.Objects.requireNonNull;

import jakarta.transaction.Status;
import jakarta.transaction.SystemException;
import java.util.function.Supplier;
import org.springframework.transaction.jta.JtaTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Finds a JTA transaction that the container or the application has begun, and that Spring knows nothing of. */
record JtaTransactions(JtaTransactionManager manager) {

    boolean isActive() {
        try {
            int status = manager.getUserTransaction() == null
                    ? Status.STATUS_NO_TRANSACTION
                    : manager.getUserTransaction().getStatus();
            return status == Status.STATUS_ACTIVE || status == Status.STATUS_MARKED_ROLLBACK;
        } catch (SystemException | IllegalStateException notForThisThread) {
            return false;
        }
    }

    /** Runs code in a scope of Spring's, which hands the synchronizations that the code registers on to JTA. */
    <T> T inSpring(Supplier<T> code) {
        return requireNonNull(new TransactionTemplate(manager).execute(status -> code.get()));
    }
}
