package dev.weir.cache.internal.tx;

import com.github.benmanes.caffeine.cache.Caffeine;
import dev.weir.internal.Classpath;
import jakarta.persistence.EntityManager;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.PersistenceContext;
import org.hibernate.engine.spi.SessionImplementor;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.orm.jpa.AbstractEntityManagerFactoryBean;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.orm.jpa.EntityManagerProxy;

/**
 * An {@code EntityManager} that is bound to this thread, as by open-in-view. A load may get its entities in place of
 * the database's rows. This class needs spring-orm.
 */
final class BoundEntityManager {

    private static final boolean HIBERNATE = Classpath.has("org.hibernate.Session");

    /** For each open one, a {@link System#nanoTime()} at which it was still empty. */
    private static final Map<EntityManager, Long> EMPTY_AT = Caffeine.newBuilder()
            .weakKeys()
            .executor(Runnable::run)
            .<EntityManager, Long>build()
            .asMap();

    private final EntityManager manager;

    private BoundEntityManager(EntityManager manager) {
        this.manager = manager instanceof EntityManagerProxy proxy ? proxy.getTargetEntityManager() : manager;
    }

    /**
     * Has a factory bean note when it makes each {@code EntityManager}. The application's own initializer must still
     * run, and has no getter, so it is read from its field.
     */
    @SuppressWarnings("unchecked")
    static void track(Object bean) {
        if (bean instanceof AbstractEntityManagerFactoryBean factory) {
            Consumer<EntityManager> note = created -> EMPTY_AT.put(created, System.nanoTime());
            Object theirs = new DirectFieldAccessor(factory).getPropertyValue("entityManagerInitializer");
            factory.setEntityManagerInitializer(theirs == null ? note : note.andThen((Consumer<EntityManager>) theirs));
        }
    }

    /** Returns null unless the resource holds an open one. */
    static @Nullable BoundEntityManager in(Object resource) {
        try {
            return resource instanceof EntityManagerHolder holder
                            && holder.getEntityManager().isOpen()
                    ? new BoundEntityManager(holder.getEntityManager())
                    : null;
        } catch (IllegalStateException holdsOnlyAnEntityAgent) {
            return null;
        }
    }

    /**
     * Returns a {@link System#nanoTime()} that all its entities were read after, or null if none is known. With no
     * entities it has nothing old, and this returns {@code Long.MAX_VALUE}.
     */
    @Nullable
    Long beganNanos() {
        if (!mayHaveEntities()) {
            EMPTY_AT.put(manager, System.nanoTime());
            return Long.MAX_VALUE;
        }
        return EMPTY_AT.get(manager);
    }

    boolean mayHaveEntities() {
        return !isHibernates() || !WithHibernate.isEmpty(manager);
    }

    boolean mayHaveEdits() {
        return !isHibernates() || WithHibernate.hasEdits(manager, Collections.newSetFromMap(new IdentityHashMap<>()));
    }

    boolean holdsConnection() {
        return !isHibernates() || WithHibernate.holdsConnection(manager);
    }

    /** Returns whether any entity has been edited. Of a read-only one that cannot be told, so those are collected. */
    boolean hasEdits(Set<Object> readOnly) {
        return isHibernates() && WithHibernate.hasEdits(manager, readOnly);
    }

    EntityManager target() {
        return manager;
    }

    /** False for Hibernate's session of a read-only transaction, which never writes the entities that it loads. */
    boolean isWritable() {
        return !isHibernates() || !WithHibernate.isReadOnly(manager);
    }

    boolean isHibernates() {
        return HIBERNATE && WithHibernate.owns(manager);
    }

    private static final class WithHibernate {
        static boolean owns(EntityManager manager) {
            return manager instanceof SessionImplementor;
        }

        static boolean isReadOnly(EntityManager manager) {
            return ((SessionImplementor) manager).isDefaultReadOnly();
        }

        static boolean isEmpty(EntityManager manager) {
            return ((SessionImplementor) manager)
                            .getPersistenceContextInternal()
                            .getNumberOfManagedEntities()
                    == 0;
        }

        static boolean holdsConnection(EntityManager manager) {
            return ((SessionImplementor) manager)
                    .getJdbcCoordinator()
                    .getLogicalConnection()
                    .isPhysicallyConnected();
        }

        /** {@code Session.isDirty} is no use, as in Hibernate 6 it cascades and calls the application's listeners. */
        static boolean hasEdits(EntityManager manager, Set<Object> readOnly) {
            SessionImplementor session = (SessionImplementor) manager;
            PersistenceContext context = session.getPersistenceContextInternal();
            for (Map.Entry<Object, EntityEntry> known : context.reentrantSafeEntityEntries()) {
                Object entity = known.getKey();
                EntityEntry entry = known.getValue();
                if (!entry.isExistsInDatabase() || entry.getStatus().isDeletedOrGone()) {
                    return true;
                }
                if (entry.getLoadedState() == null) {
                    readOnly.add(entity);
                } else if (entry.getPersister()
                                .findDirty(
                                        entry.getPersister().getValues(entity), entry.getLoadedState(), entity, session)
                        != null) {
                    return true;
                }
            }
            AtomicBoolean edited = new AtomicBoolean();
            context.forEachCollectionEntry(
                    (collection, entry) -> edited.compareAndSet(false, collection.isDirty()), false);
            return edited.get();
        }
    }
}
