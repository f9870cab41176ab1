package dev.weir.cache.internal;

import dev.weir.internal.redis.RedisUnavailableException;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.springframework.util.ReflectionUtils;

/** What {@link CompletableFuture} lacks. */
final class Futures {

    static final CompletableFuture<?> DONE = CompletableFuture.completedFuture(true);

    private Futures() {}

    static CompletableFuture<?> all(Collection<? extends CompletableFuture<?>> futures) {
        return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new));
    }

    static Throwable cause(Throwable failure) {
        return failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure;
    }

    /** The cache carries on through an outage. Anything else, such as an ACL error, goes to the caller. */
    static void requireOutage(Throwable failure) {
        if (!(cause(failure) instanceof RedisUnavailableException)) {
            ReflectionUtils.rethrowRuntimeException(cause(failure));
        }
    }
}
