package dev.weir.cache.internal.tx;

import static org.springframework.transaction.support.TransactionSynchronizationManager.getSynchronizations;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isActualTransactionActive;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isCurrentTransactionReadOnly;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isSynchronizationActive;
import static org.springframework.transaction.support.TransactionSynchronizationManager.registerSynchronization;

import dev.weir.internal.async.CallerThread;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronization;
import reactor.util.context.Context;

/** Follows the transactions that are bound to a thread. Spring Data brings spring-tx. */
final class ThreadTransactions {

    private static final ThreadLocal<@Nullable Synchronization> INNERMOST = new ThreadLocal<>();

    private ThreadTransactions() {}

    /** Call it when a transaction manager has begun a transaction. */
    static void began(long nanos) {
        if (isSynchronizationActive()) {
            join(innermost(), nanos);
        }
    }

    /**
     * Returns this thread's transaction, even one that is suspended, or null.
     *
     * @param jta where the application has that, it finds a transaction that was begun outside Spring
     */
    static @Nullable Transaction current(@Nullable JtaTransactions jta) {
        Synchronization known = innermost();
        boolean inSpring = isSynchronizationActive();
        if (known != null && !known.transaction.isSuspended()) {
            if (inSpring || (jta != null && jta.isActive())) {
                return known.transaction;
            }
            // Spring is calling the afterCompletion callbacks, or the transaction was abandoned.
            return known.transaction.outer;
        }
        if (inSpring && isActualTransactionActive()) {
            return join(known, null);
        }
        if (jta != null && jta.isActive()) {
            return jta.inSpring(() -> join(known, null));
        }
        return known == null ? null : known.transaction;
    }

    /** JTA may complete a transaction on another thread, which cannot remove it from this one. */
    private static @Nullable Synchronization innermost() {
        Synchronization known = INNERMOST.get();
        while (known != null && known.completed) {
            known = known.outer;
            INNERMOST.set(known);
        }
        return known;
    }

    private static Transaction join(@Nullable Synchronization outer, @Nullable Long beganNanos) {
        Synchronization joined = new Synchronization(
                outer,
                new Transaction(
                        outer == null ? null : outer.transaction,
                        Thread.currentThread(),
                        beganNanos,
                        isCurrentTransactionReadOnly()));
        registerSynchronization(joined);
        INNERMOST.set(joined);
        return joined.transaction;
    }

    private static final class Synchronization implements TransactionSynchronization {
        final @Nullable Synchronization outer;
        final Transaction transaction;
        volatile boolean completed;

        Synchronization(@Nullable Synchronization outer, Transaction transaction) {
            this.outer = outer;
            this.transaction = transaction;
        }

        /** Runs before the application's own callbacks, so that they do not read the old entries. */
        @Override
        public int getOrder() {
            return HIGHEST_PRECEDENCE;
        }

        @Override
        public void suspend() {
            transaction.setSuspended(true);
        }

        @Override
        public void resume() {
            transaction.setSuspended(false);
        }

        @Override
        public void savepointRollback(Object savepoint) {
            transaction.savepointRollback();
        }

        @Override
        public void beforeCommit(boolean readOnly) {
            if (!readOnly) {
                OpenInView.saveEdits(transaction);
            }
            CallerThread.await(transaction.beforeCommit());
        }

        @Override
        public void afterCommit() {
            CallerThread.await(transaction.afterCommit());
            // A write around the transaction ends only after the other callbacks, which may tell others to read.
            RunningWrite around = RunningWrite.around(Context.empty());
            if (around != null
                    && isSynchronizationActive()
                    && getSynchronizations().size() > 1) {
                CallerThread.await(around.invalidateEarly());
            }
        }

        @Override
        public void afterCompletion(int status) {
            completed = true;
            innermost();
            CallerThread.await(transaction.afterCompletion(status));
        }
    }
}
