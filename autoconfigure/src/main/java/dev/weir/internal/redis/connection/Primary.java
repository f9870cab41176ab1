package dev.weir.internal.redis.connection;

import dev.weir.internal.redis.RedisUnavailableException;
import dev.weir.internal.redis.RedisUnavailableException.Reason;
import dev.weir.internal.redis.Traffic;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A server that runs scripts, with one {@link ServerLink} for limits and one for caches.
 *
 * <p>It logs an outage once for both, to {@code dev.weir.redis}: a warning when a breaker opens, or an error if a
 * setting such as the password was refused, and a line when both are closed again.
 */
public final class Primary {
    private final ServerAddress address;
    private final Runnable onRecovery;
    private final Consumer<String> onOutage;
    private final ServerLink limits;
    private final ServerLink caches;

    private @Nullable Reason logged;

    public Primary(ServerAddress address, Connector connector, Runnable onRecovery, Consumer<String> onOutage) {
        this.address = address;
        this.onRecovery = onRecovery;
        this.onOutage = onOutage;
        this.limits = new ServerLink(address, ServerLink.Role.PRIMARY, connector, this::onRecovery, this::onProblem);
        this.caches = new ServerLink(address, ServerLink.Role.PRIMARY, connector, this::onRecovery, this::onProblem);
    }

    /** Call it once, to begin connecting. */
    public Primary start() {
        links().forEach(ServerLink::start);
        return this;
    }

    public ServerAddress address() {
        return address;
    }

    public ServerLink link(Traffic traffic) {
        return traffic == Traffic.LIMITS ? limits : caches;
    }

    /** Returns the link for Weir's own small requests, which must not wait behind large values. */
    public ServerLink control() {
        return limits;
    }

    public Stream<ServerLink> links() {
        return Stream.of(limits, caches);
    }

    /** Returns why a breaker is open, or null. A refused setting comes before any other cause. */
    public @Nullable RedisUnavailableException problem() {
        RedisUnavailableException first = limits.problem();
        RedisUnavailableException second = caches.problem();
        return first == null || (second != null && second.reason() == Reason.SETTINGS) ? second : first;
    }

    /** Both links check their connection, as the fault is likely the server's. */
    public void failed(RedisUnavailableException failure) {
        limits.failed(failure);
        caches.failed(failure);
    }

    private void onProblem() {
        RedisUnavailableException problem = problem();
        if (problem == null || logged == problem.reason() || logged == Reason.SETTINGS) {
            return;
        }
        logged = problem.reason();
        if (logged == Reason.SETTINGS) {
            Monitor.LOG.error(problem.getMessage());
        } else {
            onOutage.accept(String.valueOf(problem.getMessage()));
        }
    }

    private void onRecovery() {
        if (problem() != null) {
            return;
        }
        if (logged != null) {
            logged = null;
            Monitor.LOG.info("Redis at " + address + " is available again");
        }
        onRecovery.run();
    }
}
