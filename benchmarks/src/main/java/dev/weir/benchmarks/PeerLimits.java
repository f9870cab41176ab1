package dev.weir.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weir.benchmarks.Work.AsyncLimiting;
import dev.weir.benchmarks.Work.Limiting;
import io.github.bucket4j.Bucket;
import io.github.bucket4j.BucketConfiguration;
import io.github.bucket4j.TimeMeter;
import io.github.bucket4j.distributed.AsyncBucketProxy;
import io.github.bucket4j.distributed.ExpirationAfterWriteStrategy;
import io.github.bucket4j.distributed.proxy.ProxyManager;
import io.github.bucket4j.distributed.proxy.RemoteBucketBuilder;
import io.github.bucket4j.distributed.proxy.optimization.DelayParameters;
import io.github.bucket4j.distributed.proxy.optimization.NopeOptimizationListener;
import io.github.bucket4j.distributed.proxy.optimization.Optimizations;
import io.github.bucket4j.distributed.proxy.optimization.delay.DelayOptimization;
import io.github.bucket4j.redis.lettuce.Bucket4jLettuce;
import io.lettuce.core.RedisClient;
import io.lettuce.core.ScriptOutputType;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import org.redisson.Redisson;
import org.redisson.api.RRateLimiter;
import org.redisson.api.RateType;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.core.io.ClassPathResource;

/** The other limiters. They are called directly, with no proxy, and each key's handle is built once and kept. */
final class PeerLimits {

    static final String KEY_PREFIX = "peer:bench:limit:bucket:";

    private PeerLimits() {}

    static Workload open(Library library, Limiting work, int port, String keyPrefix) {
        String[] keys = Arrays.stream(work.users()).map(keyPrefix::concat).toArray(String[]::new);
        return switch (library) {
            case BUCKET4J, BUCKET4J_BATCHING, BUCKET4J_DELAYING ->
                bucket4j(library, work, port, keys, TimeMeter.SYSTEM_MILLISECONDS);
            case REDISSON -> redisson(work, port, keys);
            case SCRIPT -> script(work, port, keys);
            default -> throw new IllegalArgumentException(library + " is not a limiter");
        };
    }

    /** The delaying optimisation may run ahead of Redis by as many permits, and for as long, as Weir prefetches. */
    static Workload bucket4j(Library library, Limiting work, int port, String[] keys, TimeMeter clock) {
        RedisClient client = PlainRedis.client(port);
        RemoteBucketBuilder<byte[]> plain = buckets(client, clock).builder();
        RemoteBucketBuilder<byte[]> builder = switch (library) {
            case BUCKET4J_BATCHING -> plain.withOptimization(Optimizations.batching());
            case BUCKET4J_DELAYING ->
                plain.withOptimization(new DelayOptimization(
                        new DelayParameters(work.stock(), Limiting.PREFETCH),
                        NopeOptimizationListener.INSTANCE,
                        clock));
            default -> plain;
        };
        BucketConfiguration configuration = configuration(work);
        Bucket[] buckets = Arrays.stream(keys)
                .map(key -> builder.build(key.getBytes(UTF_8), () -> configuration))
                .toArray(Bucket[]::new);
        return Workload.of(key -> buckets[key].tryConsume(1), client::shutdown);
    }

    /** Bucket4j with batching, on one key. */
    static Workload openAsync(AsyncLimiting work, int port) {
        RedisClient client = PlainRedis.client(port);
        AsyncBucketProxy bucket = buckets(client, TimeMeter.SYSTEM_MILLISECONDS)
                .asAsync()
                .builder()
                .withOptimization(Optimizations.batching())
                .build(
                        KEY_PREFIX.getBytes(UTF_8),
                        () -> CompletableFuture.completedFuture(configuration(work.limit())));
        return new InFlight(work.inFlight(), Workload.of(key -> true, client::shutdown), key -> bucket.tryConsume(1));
    }

    private static ProxyManager<byte[]> buckets(RedisClient client, TimeMeter clock) {
        return Bucket4jLettuce.casBasedBuilder(client)
                .clientClock(clock)
                .expirationAfterWrite(
                        ExpirationAfterWriteStrategy.basedOnTimeForRefillingBucketUpToMax(Duration.ofMinutes(1)))
                .build();
    }

    private static BucketConfiguration configuration(Limiting work) {
        return BucketConfiguration.builder()
                .addLimit(limit -> limit.capacity(work.capacity()).refillGreedy(work.refill(), work.period()))
                .build();
    }

    private static Workload redisson(Limiting work, int port, String[] keys) {
        Config config = new Config();
        config.useSingleServer().setAddress("redis://" + PlainRedis.HOST + ":" + port);
        RedissonClient client = Redisson.create(config);
        // Redisson logs every permit of the period. A limit that is never reached gets a short one, to keep that small.
        Duration period = work.capacity() == work.refill() ? work.period() : Duration.ofSeconds(1);
        RRateLimiter[] limiters =
                Arrays.stream(keys).map(client::getRateLimiter).toArray(RRateLimiter[]::new);
        Crowd.sum(
                0,
                keys.length,
                key -> limiters[key].trySetRate(RateType.OVERALL, work.capacity(), period, Duration.ofHours(1))
                        ? 1
                        : 0);
        return Workload.of(key -> limiters[key].tryAcquire(), client::shutdown);
    }

    private static Workload script(Limiting work, int port, String[] keys) {
        PlainRedis redis = new PlainRedis(port);
        String sha;
        try {
            sha = redis.commands.scriptLoad(
                    new ClassPathResource("plain-bucket.lua", PeerLimits.class).getContentAsByteArray());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        String[] args = {
            Long.toString(work.capacity()), Long.toString(work.period().toMillis() / work.refill())
        };
        return Workload.of(
                key -> redis.commands.<Boolean>evalsha(sha, ScriptOutputType.BOOLEAN, new String[] {keys[key]}, args),
                redis::close);
    }
}
