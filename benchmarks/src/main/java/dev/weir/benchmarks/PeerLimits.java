package dev.weir.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weir.benchmarks.Work.Limiting;
import io.github.bucket4j.Bucket;
import io.github.bucket4j.BucketConfiguration;
import io.github.bucket4j.distributed.ExpirationAfterWriteStrategy;
import io.github.bucket4j.distributed.proxy.RemoteBucketBuilder;
import io.github.bucket4j.distributed.proxy.optimization.Optimizations;
import io.github.bucket4j.redis.lettuce.Bucket4jLettuce;
import io.lettuce.core.RedisClient;
import io.lettuce.core.ScriptOutputType;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Arrays;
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
            case BUCKET4J, BUCKET4J_BATCHING -> bucket4j(work, port, keys, library == Library.BUCKET4J_BATCHING);
            case REDISSON -> redisson(work, port, keys);
            case SCRIPT -> script(work, port, keys);
            default -> throw new IllegalArgumentException(library + " is not a limiter");
        };
    }

    private static Workload bucket4j(Limiting work, int port, String[] keys, boolean batching) {
        RedisClient client = PlainRedis.client(port);
        RemoteBucketBuilder<byte[]> builder = Bucket4jLettuce.casBasedBuilder(client)
                .expirationAfterWrite(ExpirationAfterWriteStrategy.basedOnTimeForRefillingBucketUpToMax(Duration.ZERO))
                .build()
                .builder();
        RemoteBucketBuilder<byte[]> tuned = batching ? builder.withOptimization(Optimizations.batching()) : builder;
        BucketConfiguration configuration = BucketConfiguration.builder()
                .addLimit(limit -> limit.capacity(work.capacity()).refillGreedy(work.refill(), work.period()))
                .build();
        Bucket[] buckets = Arrays.stream(keys)
                .map(key -> tuned.build(key.getBytes(UTF_8), () -> configuration))
                .toArray(Bucket[]::new);
        return Workload.of(key -> buckets[key].tryConsume(1), client::shutdown);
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
