package dev.weir.internal.redis;

import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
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
 * degrading: geo data and scans. Failures are Spring's {@link DataAccessException}s, and the timeout is the factory's.
 */
public final class ApplicationRedis {

    private final Supplier<LettuceConnectionFactory> factories;
    private final @Nullable Supplier<Duration> timeLeft;

    /** The factory is looked up on first use, so an application that never calls needs none. */
    public ApplicationRedis(Supplier<LettuceConnectionFactory> factories) {
        this(SingletonSupplier.of(factories), null);
    }

    private ApplicationRedis(Supplier<LettuceConnectionFactory> factories, @Nullable Supplier<Duration> timeLeft) {
        this.factories = factories;
        this.timeLeft = timeLeft;
    }

    /** Fails each call, for an application that runs without Redis. */
    public static ApplicationRedis off() {
        return new ApplicationRedis(() -> {
            throw new IllegalStateException("GeoIndexes and Keyspace need Redis, but weir.redis.enabled is false");
        });
    }

    /** A view whose waits for replies end by the given {@link System#nanoTime()}. */
    public ApplicationRedis until(long deadlineNanos) {
        return new ApplicationRedis(factories, () -> Duration.ofNanos(deadlineNanos - System.nanoTime()));
    }

    /** Runs Spring Data commands, outside any pipeline or {@code MULTI} that the calling thread has open. */
    public <T extends @Nullable Object> T call(Function<RedisConnection, T> commands) {
        try (RedisConnection connection = factory().getConnection()) {
            return commands.apply(connection);
        }
    }

    /**
     * Sends all the commands, then waits for all the replies, which keep their order. Spring Data's own pipeline would
     * open a new connection for each such volley.
     */
    public <T extends @Nullable Object> List<T> atOnce(
            Function<RedisClusterAsyncCommands<byte[], byte[]>, List<? extends Future<T>>> commands) {
        return call(connection -> await(commands.apply(lettuce(connection))));
    }

    /** Sends one command that Spring Data does not offer in the form needed, and waits for its reply. */
    public <T> T send(Function<RedisClusterAsyncCommands<byte[], byte[]>, Future<T>> command) {
        return this.<T>atOnce(redis -> List.of(command.apply(redis))).get(0);
    }

    /** Returns the ids of a Cluster's primaries, freshly learnt because by default Lettuce does not follow them; or none. */
    public List<String> clusterPrimaries() {
        if (!(factory().getNativeClient() instanceof RedisClusterClient cluster)) {
            return List.of();
        }
        await(List.of(cluster.refreshPartitionsAsync().toCompletableFuture()));
        return cluster.getPartitions().stream()
                .filter(node -> !node.hasNoSlots())
                .map(RedisClusterNode::getNodeId)
                .toList();
    }

    private <T extends @Nullable Object> List<T> await(List<? extends Future<T>> futures) {
        long timeoutNanos =
                factory().getClientConfiguration().getCommandTimeout().toNanos();
        long waitNanos = timeoutNanos > 0 ? timeoutNanos : Long.MAX_VALUE;
        if (timeLeft != null) {
            waitNanos = Math.min(waitNanos, timeLeft.get().toNanos());
        }
        long start = System.nanoTime();
        List<T> replies = new ArrayList<>(futures.size());
        try {
            for (Future<T> future : futures) {
                replies.add(future.get(waitNanos - (System.nanoTime() - start), TimeUnit.NANOSECONDS));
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
                failure instanceof RuntimeException e ? factory().translateExceptionIfPossible(e) : null;
        return translated != null ? translated : new RedisSystemException("Redis failed: " + failure, failure);
    }

    private LettuceConnectionFactory factory() {
        return factories.get();
    }

    @SuppressWarnings("unchecked") // Spring Data's Lettuce connections all use the byte-array codec.
    private static RedisClusterAsyncCommands<byte[], byte[]> lettuce(RedisConnection connection) {
        return (RedisClusterAsyncCommands<byte[], byte[]>) connection.getNativeConnection();
    }
}
