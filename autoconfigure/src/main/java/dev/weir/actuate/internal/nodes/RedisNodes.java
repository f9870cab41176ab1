package dev.weir.actuate.internal.nodes;

import static java.util.Objects.requireNonNull;

import dev.weir.internal.async.Futures;
import dev.weir.internal.redis.Args;
import dev.weir.internal.redis.RedisGateway;
import dev.weir.internal.redis.Script;
import dev.weir.internal.redis.ScriptReply;
import dev.weir.internal.redis.SharedScript;
import dev.weir.internal.redis.Traffic;
import dev.weir.internal.stats.ChangeLog;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** The Java side of {@code nodes.lua} and {@code changes.lua}, for one node. */
final class RedisNodes {

    private static final Script NODES = Script.of(RedisNodes.class, "nodes.lua");
    private static final Script CHANGES = Script.of(RedisNodes.class, "changes.lua");
    private static final List<String> LISTS = List.copyOf(ChangeLog.LISTS.keySet());

    /** About what a read of many nodes takes. It keeps such calls from sharing one script. */
    private static final long READ_MICROS = 3_000;

    private static final long LONGEST_WAIT_NANOS = TimeUnit.SECONDS.toNanos(3);

    private final String id = UUID.randomUUID().toString();
    private final RedisGateway gateway;
    private final SharedScript nodes;
    private final SharedScript changes;
    private final String base;

    RedisNodes(RedisGateway gateway, String keyPrefix) {
        this.gateway = gateway;
        this.nodes = gateway.share(NODES, Traffic.CACHE_READS);
        this.changes = gateway.share(CHANGES, Traffic.CACHE_READS);
        this.base = keyPrefix + ":{nodes}:";
    }

    CompletableFuture<List<String>> watchedSubjects() {
        return gateway.poll("GET", base + "watched")
                .thenApply(watched ->
                        watched.lines().map(line -> line.split(" ", 2)[0]).toList());
    }

    /** Lists this node under its name, and stores its summaries by subject. */
    CompletableFuture<?> answer(String name, Map<String, Summary> summaries) {
        List<byte[]> args = Args.list("answer", id, name);
        summaries.values().forEach(summary -> args.add(summary.toBytes()));
        return nodes.run(keys(summaries.keySet()), args);
    }

    CompletableFuture<?> leave() {
        return nodes.run(keys(List.of()), Args.list("leave", id));
    }

    /** Watches a subject, and blocks until the other nodes have reported on it. */
    List<NodeReport> read(String subject) {
        long deadline = System.nanoTime() + LONGEST_WAIT_NANOS;
        for (; ; ) {
            boolean mayWait =
                    System.nanoTime() - deadline < 0 && !Thread.currentThread().isInterrupted();
            ScriptReply reply = new ScriptReply(Futures.join(
                    nodes.run(keys(List.of(subject)), Args.list("read", id, subject, mayWait ? 0 : 1), READ_MICROS)));
            long pauseMillis = reply.number();
            if (pauseMillis == 0) {
                return reports(reply);
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(pauseMillis));
        }
    }

    private static List<NodeReport> reports(ScriptReply reply) {
        List<NodeReport> reports = new ArrayList<>();
        for (byte[] name = reply.bytes(); name != null; name = reply.bytes()) {
            Duration silence = Duration.ofMillis(reply.number());
            byte[] summary = reply.bytes();
            reports.add(
                    new NodeReport(ScriptReply.text(name), silence, summary == null ? null : Summary.read(summary)));
        }
        return reports;
    }

    /** Adding a change twice does no harm. */
    CompletableFuture<?> add(List<NodeChange> made) {
        List<byte[]> args = new ArrayList<>();
        for (NodeChange each : made) {
            String list = ChangeLog.listOf(each.change());
            args.addAll(Args.list(
                    LISTS.indexOf(list) + 1,
                    requireNonNull(ChangeLog.LISTS.get(list)),
                    each.change().timeMillis(),
                    each.toLine()));
        }
        return changes.run(listKeys(), args);
    }

    CompletableFuture<List<NodeChange>> changes() {
        return changes.run(listKeys(), List.of())
                .thenApply(lines -> lines.stream()
                        .flatMap(line -> NodeChange.read(ScriptReply.text(line)).stream())
                        .toList());
    }

    private List<String> keys(Collection<String> subjects) {
        return Stream.concat(Stream.of("seen", "watched"), subjects.stream().map(subject -> "summary:" + subject))
                .map(base::concat)
                .toList();
    }

    private List<String> listKeys() {
        return LISTS.stream().map(list -> base + "changes:" + list).toList();
    }
}
