package dev.weir.cache.internal.codec.type;

import dev.weir.cache.internal.codec.UnfitException;
import dev.weir.internal.Classpath;
import org.hibernate.Hibernate;

/** Recognises what Hibernate has not loaded yet, without making it load. */
public final class LazyLoading {

    private static final boolean HIBERNATE = Classpath.has("org.hibernate.Hibernate");

    private LazyLoading() {}

    /** The value itself or, for a loaded proxy, the entity behind it. */
    public static Object loaded(Object value) {
        return HIBERNATE ? WithHibernate.loaded(value) : value;
    }

    /** As {@link #loaded}, but a proxy that is not loaded stays as it is. */
    public static Object unproxied(Object value) {
        return HIBERNATE && WithHibernate.isInitialized(value) ? loaded(value) : value;
    }

    /** An enhanced entity has null in a lazy field that is not loaded. Stored, that null would pass for its value. */
    public static void requireLoaded(Object owner, String field) {
        if (HIBERNATE && !WithHibernate.isLoaded(owner, field)) {
            throw notLoaded();
        }
    }

    public static UnfitException notLoaded() {
        return new UnfitException(
                "is lazy and not loaded; return a record (a DTO) of what is needed, or else fetch every lazy"
                        + " association that the value reaches (join fetch, @EntityGraph)");
    }

    private static final class WithHibernate {

        static Object loaded(Object value) {
            if (!Hibernate.isInitialized(value)) {
                throw notLoaded();
            }
            return Hibernate.unproxy(value);
        }

        static boolean isInitialized(Object value) {
            return Hibernate.isInitialized(value);
        }

        static boolean isLoaded(Object owner, String field) {
            return Hibernate.isPropertyInitialized(owner, field);
        }
    }
}
