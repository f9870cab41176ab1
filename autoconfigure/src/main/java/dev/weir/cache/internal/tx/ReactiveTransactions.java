package dev.weir.cache.internal.tx;

import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.reactive.GenericReactiveTransaction;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import org.springframework.transaction.support.ResourceHolder;
import org.springframework.util.ReflectionUtils;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.ContextView;

/** Follows the transactions that are bound to a Reactor context. */
final class ReactiveTransactions {

    /** When each began: by its {@link TransactionExecution} at first, and then by the holder of its connection. */
    private static final Map<Object, Long> BEGAN = Caffeine.newBuilder()
            .weakKeys()
            .executor(Runnable::run)
            .<Object, Long>build()
            .asMap();

    private ReactiveTransactions() {}

    static void beforeBegin(TransactionExecution transaction) {
        BEGAN.put(transaction, System.nanoTime());
    }

    /**
     * Spring gives a listener the transaction's status, but not its Reactor context. Both refer to the holder of the
     * connection, so the time is kept under that, where {@link #current} finds it.
     */
    static void afterBegin(TransactionExecution transaction) {
        Long began = BEGAN.remove(transaction);
        if (began != null && transaction instanceof GenericReactiveTransaction spring && spring.isNewTransaction()) {
            Object own = spring.getTransaction();
            ReflectionUtils.doWithFields(
                    own.getClass(),
                    field -> {
                        if (field.trySetAccessible() && field.get(own) instanceof ResourceHolder holder) {
                            BEGAN.putIfAbsent(holder, began);
                        }
                    },
                    field -> ResourceHolder.class.isAssignableFrom(field.getType()));
        }
    }

    /** Returns the context's transaction, even one that is suspended, or null. */
    static @Nullable Transaction current(ContextView context) {
        TransactionContext spring = context.getOrDefault(TransactionContext.class, null);
        if (spring == null) {
            return null;
        }
        synchronized (spring) {
            Transaction known = (Transaction) spring.getResources().get(Transaction.class);
            if ((known != null && !known.isSuspended())
                    || spring.getSynchronizations() == null
                    || !spring.isActualTransactionActive()) {
                return known;
            }
            Long oldest = spring.getResources().values().stream()
                    .map(BEGAN::get)
                    .filter(Objects::nonNull)
                    .min(Long::compare)
                    .orElse(null);
            Transaction joined = new Transaction(known, null, oldest, spring.isCurrentTransactionReadOnly());
            spring.getResources().put(Transaction.class, joined);
            new TransactionSynchronizationManager(spring).registerSynchronization(new Synchronization(spring, joined));
            return joined;
        }
    }

    private record Synchronization(TransactionContext spring, Transaction transaction)
            implements TransactionSynchronization, Ordered {

        @Override
        public int getOrder() {
            return HIGHEST_PRECEDENCE;
        }

        @Override
        public Mono<Void> suspend() {
            return Mono.fromRunnable(() -> transaction.setSuspended(true));
        }

        @Override
        public Mono<Void> resume() {
            return Mono.fromRunnable(() -> transaction.setSuspended(false));
        }

        @Override
        public Mono<Void> beforeCommit(boolean readOnly) {
            return await(transaction::beforeCommit);
        }

        @Override
        public Mono<Void> afterCommit() {
            return await(transaction::afterCommit);
        }

        @Override
        public Mono<Void> afterCompletion(int status) {
            return await(() -> {
                synchronized (spring) {
                    spring.getResources().compute(Transaction.class, (key, ended) -> transaction.outer);
                }
                return transaction.afterCompletion(status);
            });
        }

        /** The application's code must not carry on on the thread that talks to Redis. */
        private static Mono<Void> await(Supplier<CompletableFuture<?>> step) {
            return Mono.defer(() -> {
                CompletableFuture<?> done = step.get();
                Mono<Void> end = Mono.fromFuture(done, true).then();
                return done.isDone()
                        ? end
                        : end.publishOn(
                                Schedulers.isInNonBlockingThread()
                                        ? Schedulers.parallel()
                                        : Schedulers.boundedElastic());
            });
        }
    }
}
