package dev.weir.internal.redis.connection;

import dev.weir.internal.redis.Args;
import io.lettuce.core.cluster.SlotHash;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicReference;

/**
 * Which keys may share a script. On a Cluster, those of one slot. Behind one address it depends on the service, and all
 * nodes of an application have to agree on it, so each new connection finds out afresh with a {@link ShardProbe}.
 */
public final class Sharding {

    enum Rule {
        ANY_KEYS("Redis is no longer sharded"),
        /** The server refuses any other script. */
        SAME_SLOT("Redis is sharded behind its one address, so each script keeps to one slot"),
        /** A proxy sends a script to the shard of its first key, by a hash of its own, and checks no other key. */
        SAME_TAG("Redis is sharded by a proxy, so each script keeps to one hash tag");

        final String news;

        Rule(String news) {
            this.news = news;
        }
    }

    private final boolean cluster;
    private final String keyPrefix;
    private final AtomicReference<Rule> rule;

    /** Secret, so that no caller can choose a key whose tag has the number of another. */
    private final long seed = ThreadLocalRandom.current().nextLong();

    private volatile boolean probed;
    private volatile boolean behindProxy;

    public Sharding(RedisSetup setup, String keyPrefix) {
        this.cluster = setup.mode() == RedisSetup.Mode.CLUSTER;
        this.keyPrefix = keyPrefix;
        this.rule = new AtomicReference<>(cluster ? Rule.SAME_SLOT : Rule.ANY_KEYS);
    }

    public boolean isCluster() {
        return cluster;
    }

    public boolean isSharded() {
        return rule.get() != Rule.ANY_KEYS;
    }

    public boolean isByProxy() {
        return rule.get() == Rule.SAME_TAG;
    }

    /** Returns a number that keys have in common if they may share a script. */
    public int slot(String key) {
        Rule now = rule.get();
        if (now == Rule.ANY_KEYS) {
            return 0;
        }
        return now == Rule.SAME_SLOT ? SlotHash.getSlot(Args.of(key)) : numberOf(tagOf(key));
    }

    private int numberOf(String tag) {
        long hash = seed;
        for (int i = 0; i < tag.length(); i++) {
            hash = (hash ^ tag.charAt(i)) * 0x9E3779B97F4A7C15L;
            hash ^= hash >>> 32;
        }
        return (int) hash;
    }

    /** Returns the part of a key that chooses its shard: its hash tag, or else all of it. */
    public static String tagOf(String key) {
        int open = key.indexOf('{');
        int close = open < 0 ? -1 : key.indexOf('}', open);
        return close > open + 1 ? key.substring(open + 1, close) : key;
    }

    /** Whether a proxy would run a script with these keys on a shard that lacks some of them. */
    boolean wouldMisroute(List<String> keys) {
        return isByProxy() && keys.stream().map(Sharding::tagOf).distinct().count() > 1;
    }

    /** Takes note of a script's error reply, and returns whether keeping to slots would have avoided it. */
    public boolean noticeIn(String error, List<String> keys) {
        if (cluster || !RedisErrors.isCrossSlot(error)) {
            return false;
        }
        if (!isSharded()) {
            found(Rule.SAME_SLOT);
        }
        return keys.stream().mapToInt(this::slot).distinct().count() > 1;
    }

    public String keyPrefix() {
        return keyPrefix;
    }

    void found(Rule found) {
        probed = true;
        if (found == Rule.SAME_TAG) {
            suspectProxy();
        }
        if (rule.getAndSet(found) != found) {
            Monitor.LOG.info(found.news);
        }
    }

    void suspectProxy() {
        behindProxy = true;
    }

    /** Whether to run no script yet, as a proxy would send one to the wrong shard without a word. */
    boolean needsProbeFirst() {
        return behindProxy && !probed;
    }

    /** No probe has had an answer, or a proxy can gain shards under an open connection. */
    boolean isInDoubt() {
        return !cluster && (behindProxy || !probed);
    }
}
