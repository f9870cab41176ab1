package dev.weir.actuate.internal.nodes;

import dev.weir.internal.async.Futures;
import dev.weir.internal.async.Threads;
import dev.weir.internal.config.Names;
import dev.weir.internal.redis.RedisGateway;
import dev.weir.internal.redis.RedisRejectedException;
import dev.weir.internal.redis.RedisUnavailableException;
import dev.weir.internal.stats.Change;
import dev.weir.internal.stats.ChangeLog;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.context.SmartLifecycle;

/** Answers the other nodes' questions on a thread of its own, and asks them for the endpoint. */
@SuppressWarnings("FutureReturnValueIgnored") // The tasks end with the timer, and what fails is sent again.
public final class Nodes implements SmartLifecycle, AutoCloseable {

    private static final Log LOG = LogFactory.getLog(Nodes.class);
    private static final Duration POLL_INTERVAL = Duration.ofSeconds(1);

    /** How often a node renews its place on the list. {@code nodes.lua} drops it after three times as long. */
    private static final long RELIST_NANOS = TimeUnit.MINUTES.toNanos(1);

    /** The most that a silent Redis delays the start or the stop. */
    private static final long LIFECYCLE_WAIT_MILLIS = 250;

    /**
     * What the nodes have given, this node's first.
     *
     * @param problem why Redis could not be asked for the others' part
     */
    public record Gathered<T>(List<T> parts, @Nullable String problem) {}

    private final ScheduledThreadPoolExecutor timer = Threads.timer("weir-nodes-");

    /** The process id and host. Looking up the host can take seconds, so nothing waits for it. */
    private final CompletableFuture<String> process = CompletableFuture.supplyAsync(
            () -> ManagementFactory.getRuntimeMXBean().getName(), timer);

    private final NodeSummaries summaries;
    private final ChangeLog changes;
    private final @Nullable RedisNodes redis;
    private final Supplier<@Nullable String> port;
    private final AtomicBoolean warned = new AtomicBoolean();
    private volatile CompletableFuture<?> sharing = Futures.DONE;
    private volatile long relistAt = System.nanoTime();
    private volatile String listedAs = "";
    private volatile boolean running;

    /**
     * {@code gateway} is null where Weir runs without Redis, and {@code port} gives null unless the node serves HTTP.
     */
    public Nodes(
            NodeSummaries summaries,
            ChangeLog changes,
            @Nullable RedisGateway gateway,
            String keyPrefix,
            Supplier<@Nullable String> port) {
        this.summaries = summaries;
        this.changes = changes;
        this.port = port;
        this.redis = gateway == null ? null : new RedisNodes(gateway, keyPrefix);
        timer.scheduleAtFixedRate(
                summaries::endStep, History.STEP.toMillis(), History.STEP.toMillis(), TimeUnit.MILLISECONDS);
        if (gateway != null) {
            gateway.onRecovery(() -> relistAt = System.nanoTime());
            timer.scheduleWithFixedDelay(
                    this::share, POLL_INTERVAL.toMillis(), POLL_INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
        }
    }

    /** Returns the host and port or, where there is no port, the process id and host. */
    public String name() {
        String processAtHost = process.getNow(ProcessHandle.current().pid() + "@unknown");
        String http = port.get();
        return Names.printable(http == null ? processAtHost : processAtHost.replaceFirst(".*@", "") + ":" + http);
    }

    private void share() {
        RedisNodes store = redis;
        if (store != null && running && sharing.isDone()) {
            sharing = quietly(store.watchedSubjects()
                    .thenComposeAsync(subjects -> answer(store, subjects), timer)
                    .thenCompose(answered -> shareChanges()));
        }
    }

    /** It holds the lock, so that a node which has stopped does not list itself again. */
    private synchronized CompletableFuture<?> answer(RedisNodes store, List<String> subjects) {
        long now = System.nanoTime();
        String name = name();
        if (!running || (subjects.isEmpty() && now - relistAt < 0 && name.equals(listedAs))) {
            return Futures.DONE;
        }
        Map<String, Summary> answers = new LinkedHashMap<>();
        subjects.forEach(subject -> answers.put(subject, summaries.of(subject)));
        return store.answer(name, answers).thenRun(() -> {
            relistAt = now + RELIST_NANOS;
            listedAs = name;
        });
    }

    /** Sends the changes that Redis does not have yet. It never fails. */
    public CompletableFuture<?> shareChanges() {
        List<Change> unshared = changes.unshared();
        return redis == null || unshared.isEmpty()
                ? Futures.DONE
                : quietly(redis.add(ofThisNode(unshared)).thenRun(() -> changes.noteShared(unshared)));
    }

    private List<NodeChange> ofThisNode(List<Change> made) {
        String name = name();
        return made.stream().map(change -> new NodeChange(change, name)).toList();
    }

    private CompletableFuture<?> quietly(CompletableFuture<?> step) {
        return step.exceptionally(failure -> {
            Throwable cause = Futures.cause(failure);
            if (running && !(cause instanceof RedisUnavailableException) && !warned.getAndSet(true)) {
                LOG.warn(
                        "This node cannot share its summaries and changes with the others. This is logged once.",
                        cause);
            }
            return null;
        });
    }

    /** Blocks until each node has answered, for about three seconds at most. */
    public Gathered<NodeReport> ask(String subject) {
        Gathered<NodeReport> others = fromRedis(store -> store.read(subject));
        List<NodeReport> all = new ArrayList<>(others.parts);
        all.sort(Comparator.comparing(NodeReport::name));
        all.add(0, new NodeReport(name(), Duration.ZERO, summaries.of(subject)));
        // A node that was killed and has started again is listed under both its ids.
        Set<String> answering = all.stream()
                .filter(node -> node.summary() != null)
                .map(NodeReport::name)
                .collect(Collectors.toSet());
        all.removeIf(node -> node.summary() == null && answering.contains(node.name()));
        return new Gathered<>(all, others.problem);
    }

    /** Returns the recent changes of all nodes, newest first. */
    public Gathered<NodeChange> changes() {
        List<Change> unshared = changes.unshared();
        Gathered<NodeChange> shared = fromRedis(store -> Futures.join(store.changes()));
        List<Change> own = redis == null || shared.problem != null ? changes.recent() : unshared;
        return new Gathered<>(
                Stream.concat(shared.parts.stream(), ofThisNode(own).stream())
                        .distinct()
                        .sorted(Comparator.comparingLong(made -> -made.change().timeMillis()))
                        .toList(),
                shared.problem);
    }

    private <T> Gathered<T> fromRedis(Function<RedisNodes, List<T>> read) {
        try {
            return new Gathered<>(redis == null ? List.of() : read.apply(redis), null);
        } catch (RedisUnavailableException | RedisRejectedException failure) {
            return new Gathered<>(List.of(), String.valueOf(failure.getMessage()));
        }
    }

    @Override
    public void start() {
        running = true;
        relistAt = System.nanoTime();
        if (redis != null) {
            awaitBriefly(answer(redis, List.of()));
        }
    }

    @Override
    public void stop() {
        synchronized (this) {
            running = false;
        }
        RedisNodes store = redis;
        if (store != null) {
            awaitBriefly(sharing.thenCompose(shared -> CompletableFuture.allOf(shareChanges(), store.leave())));
        }
    }

    private void awaitBriefly(CompletableFuture<?> step) {
        quietly(step)
                .thenApply(done -> true)
                .completeOnTimeout(true, LIFECYCLE_WAIT_MILLIS, TimeUnit.MILLISECONDS)
                .join();
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    /** It stops after the web server, so the node is in the view while its last requests end. */
    @Override
    public int getPhase() {
        return 1;
    }

    @Override
    public void close() {
        timer.shutdownNow();
    }
}
