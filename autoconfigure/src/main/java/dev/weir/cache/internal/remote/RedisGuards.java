package dev.weir.cache.internal.remote;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.cache.internal.model.Writers;
import dev.weir.internal.async.OncePerMinute;
import dev.weir.internal.redis.Args;
import dev.weir.internal.redis.RedisGateway;
import dev.weir.internal.redis.Script;
import dev.weir.internal.redis.ScriptReply;
import dev.weir.internal.redis.SharedScript;
import dev.weir.internal.redis.Traffic;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Records, renews and removes this node's guards, and carries out any node's that are overdue, with {@code guards.lua}.
 *
 * <p>A guard names what a write is going to invalidate, and costs that write one round trip. The writer renews it each
 * second. When it is 5 s overdue, any node invalidates what it names. That happens six times, 5 s apart, as a writer
 * that is only cut off may commit later.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for a renewal or a removal.
final class RedisGuards {

    private static final Log LOG = LogFactory.getLog(RedisGuards.class);

    /** Past this many, a guard that has ended is left to fall due. */
    private static final int MAX_ENDED = 100_000;

    private static final int MAX_OWED = 10_000;
    private static final int GUARDS_PER_CALL = 120;
    private static final int MOST_SEARCHED = 1_000;

    private final RedisGateway gateway;
    private final KeyLayout layout;
    private final SharedScript script;
    private final List<String> key;
    private final Backlogs backlogs;

    /**
     * The guards of the writes in progress, each with whether {@link #renew} has seen it. It skips new ones, so a short
     * write costs no renewal.
     */
    private final Map<String, Boolean> open = new ConcurrentHashMap<>();

    private final BlockingQueue<String> ended = new LinkedBlockingQueue<>(MAX_ENDED);
    /**
     * Guards whose write has ended, but whose invalidation is still in the backlog. They stay in Redis until it is
     * delivered.
     */
    private final BlockingQueue<String> owed = new LinkedBlockingQueue<>(MAX_OWED);

    private final OncePerMinute warning = new OncePerMinute();

    RedisGuards(RedisGateway gateway, KeyLayout layout, String key, Backlogs backlogs) {
        this.gateway = gateway;
        this.layout = layout;
        this.script = gateway.share(Script.of(getClass(), "guards.lua"), Traffic.CACHE_WRITES);
        this.key = List.of(key);
        this.backlogs = backlogs;
    }

    /** Call it when Redis has missed no invalidation. */
    void releaseOwed() {
        owed.drainTo(ended, ended.remainingCapacity() / 2);
    }

    Invalidator.Guard open(Collection<InvalidationTarget> targets) {
        List<String> guards = new ArrayList<>(1);
        for (Iterator<InvalidationTarget> rest = targets.iterator(); rest.hasNext(); ) {
            StringBuilder guard = new StringBuilder(Writers.newToken());
            for (int i = 0; i < InvalidationScript.MAX_TARGETS && rest.hasNext(); i++) {
                guard.append('\n').append(rest.next().id());
            }
            guards.add(guard.toString());
        }
        guards.forEach(guard -> open.put(guard, false));
        long deadline = System.nanoTime() + gateway.timeout().toNanos() / 2;
        return new Invalidator.Guard(
                send(guards).thenApply(sent -> sent || System.nanoTime() - deadline < 0),
                () -> guards.forEach(this::end));
    }

    private void end(String guard) {
        if (open.remove(guard) != null) {
            boolean missed = backlogs.pending() > 0 && targetsOf(guard).anyMatch(backlogs::mayHold);
            (missed ? owed : ended).offer(guard);
        }
    }

    private Stream<InvalidationTarget> targetsOf(String guard) {
        return guard.lines().skip(1).map(layout::target).filter(Objects::nonNull);
    }

    /** Whether any node's guard names one of these targets. Gives true if that cannot be told. */
    CompletableFuture<Boolean> nameAny(List<String> targetIds) {
        return gateway.read(List.of(List.of("ZRANGE", key.get(0), "0", Integer.toString(MOST_SEARCHED))))
                .handle((replies, failure) -> failure != null
                        || replies.isEmpty()
                        || replies.get(0).size() > MOST_SEARCHED
                        || replies.get(0).stream()
                                .flatMap(guard -> ScriptReply.text(guard).lines())
                                .anyMatch(targetIds::contains));
    }

    /** Call it every second. A renewal also records a guard that Redis has missed or lost. */
    void renew() {

        List<String> due = open.keySet().stream()
                .filter(guard -> Boolean.TRUE.equals(open.replace(guard, true)))
                .toList();
        for (int from = 0; from < due.size(); from += GUARDS_PER_CALL) {
            send(due.subList(from, Math.min(due.size(), from + GUARDS_PER_CALL)));
        }
    }

    /**
     * Removes the guards that have ended. A new guard's script does that too, so this has work only when writes are
     * rare.
     */
    CompletableFuture<Boolean> removeEnded() {
        return ended.isEmpty()
                ? completedFuture(true)
                : send(List.of()).thenCompose(sent -> sent ? removeEnded() : completedFuture(false));
    }

    private CompletableFuture<Boolean> send(List<String> added) {
        List<String> removed = new ArrayList<>();
        ended.drainTo(removed, GUARDS_PER_CALL);
        List<byte[]> args = Args.list(added.size());
        added.forEach(guard -> args.add(Args.of(guard)));
        removed.forEach(guard -> args.add(Args.of(guard)));
        return script.run(key, args).handle((reply, failure) -> {
            if (failure != null) {
                removed.forEach(ended::offer);
            }
            return failure == null;
        });
    }

    /** Hands the targets of overdue guards to the invalidator. While there is no guard at all, that takes no script. */
    CompletableFuture<?> carryOutOverdue(Function<List<InvalidationTarget>, CompletableFuture<?>> invalidator) {
        return gateway.poll("ZCOUNT", key.get(0), "-inf", "+inf")
                .thenCompose(count -> count.equals("0") ? completedFuture(true) : takeDue(invalidator));
    }

    private CompletableFuture<Boolean> takeDue(Function<List<InvalidationTarget>, CompletableFuture<?>> invalidator) {
        return script.run(key, List.of()).thenCompose(due -> {
            if (due.isEmpty()) {
                return completedFuture(true);
            }
            if (warning.isDue()) {
                LOG.warn("A node died or was cut off during a write."
                        + " This node invalidates the entries that it had named");
            }
            List<InvalidationTarget> targets = due.stream()
                    .flatMap(guard -> targetsOf(ScriptReply.text(guard)))
                    .distinct()
                    .toList();
            return invalidator.apply(targets).thenCompose(done -> takeDue(invalidator));
        });
    }
}
