package dev.weir.cache.internal.local;

import dev.weir.cache.internal.model.CachePolicy;
import java.time.Duration;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What a call asks of an entry, beside its key.
 *
 * @param author names the method in the nulls that it stores. Another method may throw where this one returns null
 * @param takesAnyNull whether a null of another author will do
 * @param policy null for the cache's own
 * @param types null if the entry's shape says enough. Otherwise values of other types may stand under the key, and are
 *     passed over
 * @param keepsAnyValue whether a value that cannot be copied, or that is meant to be changed, is shared in this JVM
 */
public record Terms(
        String author,
        boolean takesAnyNull,
        @Nullable CachePolicy policy,
        @Nullable Expiry expiry,
        @Nullable Predicate<LocalEntry<?>> types,
        boolean keepsAnyValue) {

    /** Stands for a value of a class that only another application can read. */
    public static final Object FOREIGN = new Object();

    /** For a call by hand that loads nothing. */
    public static final Terms ANY = of("", true);

    /** Decides the life of one entry. */
    public interface Expiry {
        /** Returns null to leave it to the policy. */
        @Nullable
        Duration of(@Nullable Object value, boolean put);
    }

    public static Terms of(String author, boolean takesAnyNull) {
        return new Terms(author, takesAnyNull, null, null, null, false);
    }

    public CachePolicy policyOr(CachePolicy caches) {
        return policy != null ? policy : caches;
    }

    public boolean accept(LocalEntry<?> entry) {
        if (entry.value() == null) {
            return takesAnyNull || entry.author().isEmpty() || entry.author().equals(author);
        }
        return entry.value() != FOREIGN && (types == null || types.test(entry));
    }
}
