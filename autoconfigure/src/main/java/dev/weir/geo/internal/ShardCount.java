package dev.weir.geo.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weir.internal.redis.ApplicationRedis;
import io.lettuce.core.SetArgs;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Holds an index to the shard count it was first written with. Under another count, members would be looked for in
 * the wrong keys and stored twice. Every write checks; reads trust a check for a second, and so take one round trip.
 */
final class ShardCount {

    private static final long TRUST_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final ApplicationRedis redis;
    private final String index;
    private final byte[] key;
    private final String configured;
    private volatile long trustedUntilNanos = System.nanoTime();

    ShardCount(ApplicationRedis redis, String index, Layout layout) {
        this.redis = redis;
        this.index = index;
        this.key = layout.countKey();
        this.configured = Integer.toString(layout.shardKeys().size());
    }

    void checkForRead() {
        if (System.nanoTime() - trustedUntilNanos >= 0) {
            check();
        }
    }

    /** Returns whether a count is stored, and throws if it is not the configured one. */
    boolean check() {
        String stored = stored();
        if (stored == null) {
            return false;
        }
        if (!stored.equals(configured)) {
            trustedUntilNanos = System.nanoTime();
            throw mismatch(stored);
        }
        trustedUntilNanos = System.nanoTime() + TRUST_NANOS;
        return true;
    }

    /** Checks the count, storing it first if the index is new. Of two nodes that race to do so, one wins. */
    void claim() {
        if (check()) {
            return;
        }
        String won = redis.<@Nullable String>send(
                commands -> commands.set(key, configured.getBytes(UTF_8), SetArgs.Builder.nx()));
        if (won == null && !check()) {
            throw new IllegalStateException("The shard count of geo index '" + index
                    + "' could not be read back: the index is being cleared, or a replica lags. Try again.");
        }
    }

    void forget() {
        redis.send(commands -> commands.del(key));
        trustedUntilNanos = System.nanoTime();
    }

    private @Nullable String stored() {
        byte[] stored = redis.<byte @Nullable []>send(commands -> commands.get(key));
        return stored == null ? null : new String(stored, UTF_8);
    }

    private IllegalStateException mismatch(String stored) {
        if (!stored.matches("[1-9][0-9]{0,3}")) {
            return new IllegalStateException("Key " + new String(key, UTF_8) + " should hold the shard count of geo"
                    + " index '" + index + "', but holds something else. Restore it, or clear() the index.");
        }
        return new IllegalStateException("Geo index '" + index + "' is stored in " + stored
                + " shard(s), but this application is set to " + configured + ". Set weir.geo.indexes." + index
                + ".shards=" + stored
                + "; or, to change the count, fill an index of another name or clear() this one.");
    }
}
