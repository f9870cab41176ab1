package dev.weir.cache.internal.remote;

import dev.weir.cache.internal.local.RecentChanges;
import dev.weir.cache.internal.local.Stamps;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.cache.internal.model.Writers;
import dev.weir.internal.async.Futures;
import dev.weir.internal.redis.ChannelListener;
import dev.weir.internal.redis.RedisGateway;
import dev.weir.internal.redis.RedisUnavailableException;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Carries invalidations between nodes. The application has a channel, and all shared caches have another.
 *
 * <p>A message is the sender's id, which in format 2 begins with {@code 2} and a space. Then comes a line for each key
 * that was invalidated, with a tab and the field where only that field was. A message of one line, such as the
 * gateway's {@code probe <id>}, invalidates nothing.
 *
 * <p>A node notices within 2 s that it hears no messages. Its local copies then live 1 s at most, and it drops them all
 * when it hears again.
 */
final class InvalidationChannel {

    private static final Log LOG = LogFactory.getLog(InvalidationChannel.class);

    /** Begins the id of a node that leaves marks in Redis. One that writes format 1 leaves none. */
    private static final String LEAVES_MARKS = "2 ";

    private final String node = LEAVES_MARKS + UUID.randomUUID();
    private final RedisGateway gateway;
    private final KeyLayout layout;
    private final Stamps stamps;
    private final AtomicBoolean refusalLogged = new AtomicBoolean();
    private final AtomicInteger channelsDown = new AtomicInteger();
    private volatile long upSinceNanos = RecentChanges.LONG_AGO;
    private volatile long lastUnmarkedNanos = RecentChanges.LONG_AGO;

    InvalidationChannel(RedisGateway gateway, KeyLayout layout, Stamps stamps) {
        this.gateway = gateway;
        this.layout = layout;
        this.stamps = stamps;
    }

    boolean isUp() {
        return channelsDown.get() == 0;
    }

    /** Whether this node has heard every message since this {@link System#nanoTime()}, but for those on their way. */
    boolean isUpSince(long nanos) {
        return isUp() && !cameUpAfter(nanos);
    }

    boolean cameUpAfter(long nanos) {
        return upSinceNanos > nanos;
    }

    /** Whether a node that leaves no marks has invalidated anything since this {@link System#nanoTime()}. */
    boolean heardUnmarkedSince(long nanos) {
        return lastUnmarkedNanos >= nanos;
    }

    String message(Collection<InvalidationTarget> targets) {
        StringBuilder message = new StringBuilder(node);
        targets.forEach(target -> message.append('\n').append(target.id()));
        return message.toString();
    }

    /**
     * Publishes a message by itself if its script could not reach all nodes, as on a serverless Redis or behind a
     * sharding proxy. It fails if another try may help.
     *
     * @param refusal why Redis refused the script's {@code PUBLISH}, or null if it did not
     */
    CompletableFuture<?> ensurePublished(List<InvalidationTarget> targets, byte @Nullable [] refusal) {
        return refusal == null && gateway.scriptsReachSubscribers() ? Futures.DONE : publish(targets);
    }

    CompletableFuture<?> publish(List<InvalidationTarget> targets) {
        String message = message(targets);
        return Futures.all(layout.channelsOf(targets)
                .lines()
                .map(channel -> publish(channel, message))
                .toList());
    }

    private CompletableFuture<Boolean> publish(String channel, String message) {
        return gateway.publish(channel, message).handle((receivers, failure) -> {
            if (failure != null && Futures.cause(failure) instanceof RedisUnavailableException outage) {
                throw outage;
            }
            if (failure != null && refusalLogged.compareAndSet(false, true)) {
                LOG.error("Redis refuses to publish cache invalidations, so other nodes' local copies may be stale: "
                        + Futures.cause(failure).getMessage() + ". The user needs +publish and &" + channel);
            }
            return true;
        });
    }

    /** @param onUnmarked hears what a node that leaves no marks has invalidated */
    void subscribe(String channel, Consumer<InvalidationTarget> onUnmarked) {
        channelsDown.incrementAndGet();
        gateway.subscribe(channel, new Listener(onUnmarked));
    }

    private final class Listener implements ChannelListener {

        private final Consumer<InvalidationTarget> onUnmarked;

        Listener(Consumer<InvalidationTarget> onUnmarked) {
            this.onUnmarked = onUnmarked;
        }

        @Override
        public void onMessage(byte[] message) {
            String text = new String(message, StandardCharsets.UTF_8);
            if (text.startsWith(node)) {
                return;
            }
            List<String> lines = List.of(text.split("\n", -1));
            List<String> ids = lines.subList(1, lines.size());
            boolean unmarked = !text.startsWith(LEAVES_MARKS);
            if (unmarked) {
                lastUnmarkedNanos = System.nanoTime();
            }
            stamps.invalidateIds(ids, Writers.ANY, RecentChanges.LONG_AGO);
            if (unmarked) {
                ids.stream().map(layout::target).filter(Objects::nonNull).forEach(onUnmarked);
            }
        }

        /** Messages may have been missed while the channel was down, so no local entry can be trusted. */
        @Override
        public void onUp() {
            upSinceNanos = System.nanoTime();
            stamps.breakAll();
            channelsDown.decrementAndGet();
        }

        @Override
        public void onDown() {
            channelsDown.incrementAndGet();
        }
    }
}
