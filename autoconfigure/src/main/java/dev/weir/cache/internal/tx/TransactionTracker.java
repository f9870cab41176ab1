package dev.weir.cache.internal.tx;

import dev.weir.internal.Classpath;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.ReactiveTransaction;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.jta.JtaTransactionManager;
import org.springframework.transaction.support.ResourceHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import reactor.util.context.ContextView;

/**
 * Has the application's transaction managers and {@code EntityManagerFactory}s say when each unit of work begins. It is
 * {@code PriorityOrdered}, because other post-processors may need those beans.
 */
public final class TransactionTracker implements BeanPostProcessor, PriorityOrdered {

    static final boolean JPA =
            Classpath.has("org.springframework.orm.jpa.EntityManagerHolder", "jakarta.persistence.EntityManager");

    private static final List<String> NO_DATABASE = List.of(
            "org.springframework.jms.",
            "org.springframework.amqp.",
            "org.springframework.kafka.",
            "org.springframework.data.redis.");

    private static final TransactionExecutionListener LISTENER = new Listener();

    private volatile @Nullable JtaTransactions jta;

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof ConfigurableTransactionManager manager
                && !manager.getTransactionExecutionListeners().contains(LISTENER)) {
            List<TransactionExecutionListener> listeners = new ArrayList<>(manager.getTransactionExecutionListeners());
            listeners.add(LISTENER);
            manager.setTransactionExecutionListeners(listeners);
        }
        if (bean instanceof JtaTransactionManager manager) {
            jta = new JtaTransactions(manager);
        }
        if (JPA) {
            BoundEntityManager.track(bean);
        }
        return bean;
    }

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    /** Returns the transaction of a call that has this Reactor context, and is on this thread. */
    @Nullable
    Transaction current(ContextView context) {
        Transaction reactive = ReactiveTransactions.current(context);
        return reactive != null ? reactive : ThreadTransactions.current(jta);
    }

    /** Returns the {@code EntityManager}s that are bound to this thread. */
    static List<BoundEntityManager> entityManagers() {
        Map<Object, Object> resources = TransactionSynchronizationManager.getResourceMap();
        return !JPA || resources.isEmpty()
                ? List.of()
                : resources.values().stream()
                        .map(BoundEntityManager::in)
                        .filter(Objects::nonNull)
                        .toList();
    }

    /** Returns the class names of the connections and sessions that are bound to this thread and may read a database. */
    static Stream<String> databaseResources() {
        return TransactionSynchronizationManager.getResourceMap().values().stream()
                .filter(ResourceHolder.class::isInstance)
                .map(resource -> resource.getClass().getName())
                .filter(name -> NO_DATABASE.stream().noneMatch(name::startsWith));
    }

    private static final class Listener implements TransactionExecutionListener {
        private final ThreadLocal<Long> beginning = ThreadLocal.withInitial(System::nanoTime);

        @Override
        public void beforeBegin(TransactionExecution transaction) {
            if (transaction instanceof ReactiveTransaction) {
                ReactiveTransactions.beforeBegin(transaction);
            } else {
                beginning.set(System.nanoTime());
            }
        }

        @Override
        public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
            if (transaction instanceof ReactiveTransaction) {
                ReactiveTransactions.afterBegin(transaction);
            } else if (failure == null && transaction.isNewTransaction()) {
                ThreadTransactions.began(beginning.get());
                // One that no factory bean has made is dated by this look, while it is empty.
                for (BoundEntityManager manager : entityManagers()) {
                    manager.beganNanos();
                }
            }
        }
    }
}
