package dev.weir.cache.internal;

import dev.weir.internal.redis.Args;
import dev.weir.internal.redis.ChannelListener;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Carries invalidations between nodes. A message is the sender's id and then one target id per line. */
final class Channel implements ChannelListener {

    private static final Log LOG = LogFactory.getLog(Channel.class);

    private final String node = UUID.randomUUID().toString();
    private final Layout layout;
    private final Stamps stamps;
    private final AtomicBoolean refusalLogged = new AtomicBoolean();
    private volatile boolean up;

    Channel(Layout layout, Stamps stamps) {
        this.layout = layout;
        this.stamps = stamps;
    }

    boolean isUp() {
        return up;
    }

    byte[] name() {
        return Args.of(layout.channel());
    }

    byte[] message(Collection<Target> targets) {
        StringBuilder message = new StringBuilder(node);
        targets.forEach(target -> message.append('\n').append(target.id()));
        return Args.of(message.toString());
    }

    /** Takes what a script says of its {@code PUBLISH}: null, or why Redis refused. */
    void published(@Nullable Object refusal) {
        if (refusal instanceof byte[] why && refusalLogged.compareAndSet(false, true)) {
            LOG.error("Redis refuses to publish cache invalidations, so other nodes' local copies may be stale: "
                    + new String(why, StandardCharsets.UTF_8) + ". The user needs +publish and &" + layout.channel());
        }
    }

    @Override
    public void onMessage(byte[] message) {
        String[] lines = new String(message, StandardCharsets.UTF_8).split("\n", -1);
        if (!lines[0].equals(node)) {
            for (int i = 1; i < lines.length; i++) {
                stamps.breakStamp(lines[i]);
            }
        }
    }

    @Override
    public void onUp() {
        stamps.breakStamp(layout.everything().id());
        up = true;
    }

    @Override
    public void onDown() {
        up = false;
    }
}
