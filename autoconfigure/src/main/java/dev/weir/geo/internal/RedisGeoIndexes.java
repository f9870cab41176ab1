package dev.weir.geo.internal;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.weir.geo.GeoIndex;
import dev.weir.geo.GeoIndexes;
import dev.weir.internal.config.Names;
import dev.weir.internal.config.Problems;
import dev.weir.internal.redis.ApplicationRedis;
import dev.weir.internal.redis.ConnectionFactories;
import io.lettuce.core.RedisURI;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** Hands out the indexes, on the application's Redis or on the one that {@code weir.geo.url} names. */
public final class RedisGeoIndexes implements GeoIndexes, AutoCloseable {

    private final String prefix;
    private final Map<String, Integer> shardCounts;
    private final @Nullable LettuceConnectionFactory ownFactory;
    private final ApplicationRedis redis;
    /** An index holds no data, so one that is dropped here is simply built again. */
    private final Cache<String, GeoIndex> indexes =
            Caffeine.newBuilder().maximumSize(10_000).build();

    public RedisGeoIndexes(GeoSettings settings, String prefix, ApplicationRedis application, Problems problems) {
        this.prefix = prefix;
        this.shardCounts = settings.shardCounts(problems);
        String url = settings.url();
        LettuceConnectionFactory own =
                url == null || url.isBlank() ? null : problems.attempt("weir.geo.url", () -> factoryFor(url.strip()));
        this.ownFactory = own;
        this.redis = own == null ? application : new ApplicationRedis(() -> own);
    }

    private static LettuceConnectionFactory factoryFor(String url) {
        LettuceConnectionFactory factory;
        try {
            // Lettuce drops a user whose password is empty.
            RedisURI uri = RedisURI.create(
                    url.replaceFirst("^([^/]+//(?!default:)[^:/@]+:)@", "$1" + ConnectionFactories.NO_PASSWORD + "@"));
            if (uri.getHost() != null && uri.getHost().matches(".*,.*|[^:]*:[^:]*")) {
                throw new IllegalArgumentException("Lettuce reads a list of hosts, or a bad port, as one host name");
            }
            factory = new LettuceConnectionFactory(
                    LettuceConnectionFactory.createRedisConfiguration(uri),
                    LettuceClientConfiguration.builder().apply(uri).build());
        } catch (RuntimeException quotesThePassword) {
            throw new IllegalArgumentException("is not the URL of one Redis. Write it as"
                    + " redis://[user:password@]host[:port][/database], with rediss:// for TLS,"
                    + " and percent-encode any symbols in the password");
        }
        factory.start();
        return factory;
    }

    @Override
    public GeoIndex get(String name) {
        String whyInvalid = Names.whyInvalid(name);
        if (whyInvalid != null) {
            throw new IllegalArgumentException("Cannot name a geo index: " + whyInvalid + ".");
        }
        return indexes.get(
                Names.canonical(name),
                canonical -> new ShardedGeoIndex(
                        redis, name, new Layout(prefix, canonical, shardCounts.getOrDefault(canonical, 1))));
    }

    @Override
    public void close() {
        if (ownFactory != null) {
            ownFactory.destroy();
        }
    }
}
