package dev.weir.internal.redis;

import dev.weir.internal.async.Threads;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;
import org.springframework.dao.QueryTimeoutException;
import org.springframework.data.redis.RedisSystemException;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.util.function.SingletonSupplier;

/**
 * Blocking access to Redis through a Spring Data connection factory, for work that must fail loudly instead of
 * degrading: geo data and scans. Failures are Spring's {@link DataAccessException}s.
 *
 * <p>It waits for each reply as long as the factory's command timeout says. Where that is still Lettuce's default of a
 * minute, which in an outage would use up a server's threads, it waits 5 s.
 */
public record ApplicationRedis(
        Supplier<LettuceConnectionFactory> factories, FirstConnection firstConnection, LongSupplier nanosLeft) {

    private static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(5);

    /** The factory is looked up on first use, so an application that never calls needs none. */
    public ApplicationRedis(Supplier<LettuceConnectionFactory> factories) {
        this(SingletonSupplier.of(factories), new FirstConnection(), () -> Long.MAX_VALUE);
    }

    /** Fails each call, for an application that runs without Redis. */
    public static ApplicationRedis off() {
        return new ApplicationRedis(() -> {
            throw new IllegalStateException("GeoIndexes and Keyspace need Redis, but weir.redis.enabled is false");
        });
    }

    /** A view whose waits for replies end by the given {@link System#nanoTime()}. */
    public ApplicationRedis until(long deadlineNanos) {
        return new ApplicationRedis(factories, firstConnection, () -> deadlineNanos - System.nanoTime());
    }

    /**
     * Sends all the commands, then waits for all the replies, which keep their order. They are no part of any pipeline
     * or {@code MULTI} that the calling thread has open. Spring Data's own pipeline would open a connection each time.
     */
    public <T extends @Nullable Object> List<T> atOnce(
            Function<RedisClusterAsyncCommands<byte[], byte[]>, List<? extends Future<T>>> commands) {
        // A cold JVM needs longer to connect than a short command timeout allows.
        await(
                List.of(firstConnection.attempt(factories.get())),
                () -> Math.max(timeoutNanos(), DEFAULT_TIMEOUT.toNanos()));
        try (RedisConnection connection = factories.get().getConnection()) {
            return await(commands.apply(lettuce(connection)), this::replyNanos);
        }
    }

    /** Sends one command, and waits for its reply. */
    public <T extends @Nullable Object> T send(Function<RedisClusterAsyncCommands<byte[], byte[]>, Future<T>> command) {
        return this.<T>atOnce(redis -> List.of(command.apply(redis))).get(0);
    }

    /**
     * Returns the ids of a Cluster's primaries, freshly learnt because by default Lettuce does not follow them; or
     * none.
     */
    public List<String> clusterPrimaries() {
        if (!(factories.get().getNativeClient() instanceof RedisClusterClient cluster)) {
            return List.of();
        }
        await(List.of(cluster.refreshPartitionsAsync().toCompletableFuture()), this::replyNanos);
        return cluster.getPartitions().stream()
                .filter(node -> !node.hasNoSlots())
                .map(RedisClusterNode::getNodeId)
                .toList();
    }

    private long replyNanos() {
        return Math.min(timeoutNanos(), nanosLeft.getAsLong());
    }

    private long timeoutNanos() {
        Duration set = factories.get().getClientConfiguration().getCommandTimeout();
        long nanos = (set.equals(RedisURI.DEFAULT_TIMEOUT_DURATION) ? DEFAULT_TIMEOUT : set).toNanos();
        return nanos > 0 ? nanos : Long.MAX_VALUE;
    }

    private <T extends @Nullable Object> List<T> await(List<? extends Future<T>> futures, LongSupplier nanosForEach) {
        List<T> replies = new ArrayList<>(futures.size());
        long waitNanos = 0;
        try {
            for (Future<T> future : futures) {
                waitNanos = nanosForEach.getAsLong();
                replies.add(future.get(waitNanos, TimeUnit.NANOSECONDS));
            }
            return replies;
        } catch (ExecutionException e) {
            throw translate(e.getCause() != null ? e.getCause() : e);
        } catch (TimeoutException e) {
            throw new QueryTimeoutException("Redis did not answer within " + waitNanos / 1_000_000 + " ms", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new RedisSystemException("Interrupted while waiting for Redis", e);
        } finally {
            // Lettuce would send an abandoned command after a reconnect.
            futures.subList(replies.size(), futures.size()).forEach(future -> future.cancel(false));
        }
    }

    private DataAccessException translate(Throwable failure) {
        DataAccessException translated =
                failure instanceof RuntimeException e ? factories.get().translateExceptionIfPossible(e) : null;
        return translated != null ? translated : new RedisSystemException("Redis failed: " + failure, failure);
    }

    @SuppressWarnings("unchecked") // Spring Data's Lettuce connections all use the byte-array codec.
    private static RedisClusterAsyncCommands<byte[], byte[]> lettuce(RedisConnection connection) {
        return (RedisClusterAsyncCommands<byte[], byte[]>) connection.getNativeConnection();
    }

    /**
     * Spring Data connects under a lock, and waits for a frozen server for the whole command timeout. So one other
     * thread does that for all callers. Once it has succeeded, Lettuce reconnects in the background.
     */
    static final class FirstConnection {
        private @Nullable CompletableFuture<Void> latest;

        /** Returns a copy, which a caller who gives up may cancel. */
        synchronized Future<Void> attempt(LettuceConnectionFactory factory) {
            if (latest == null || latest.isCompletedExceptionally()) {
                latest = CompletableFuture.runAsync(
                        () -> connect(factory),
                        task -> Threads.daemons("weir-connect-").newThread(task).start());
            }
            return latest.copy();
        }

        private static void connect(LettuceConnectionFactory factory) {
            try (RedisConnection connection = factory.getConnection()) {
                connection.getNativeConnection();
            }
        }
    }
}
