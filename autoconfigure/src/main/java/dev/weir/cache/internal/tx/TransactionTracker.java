package dev.weir.cache.internal.tx;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.ReactiveTransaction;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.jta.JtaTransactionManager;
import reactor.util.context.ContextView;

/**
 * Has the application's transaction managers and {@code EntityManagerFactory}s say when each unit of work begins. It is
 * {@code PriorityOrdered}, because other post-processors may need those beans.
 */
public final class TransactionTracker implements BeanPostProcessor, PriorityOrdered {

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
        if (ThreadResources.JPA) {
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
                // This dates an EntityManager that no factory bean has made, while it is still empty.
                for (BoundEntityManager manager : ThreadResources.entityManagers()) {
                    manager.beganNanos();
                }
            }
        }
    }
}
