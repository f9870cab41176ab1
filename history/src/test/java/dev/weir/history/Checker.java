package dev.weir.history;

import static dev.weir.testing.TestRedis.until;

import dev.weir.cache.Cached;
import dev.weir.testing.ChildJvm;
import dev.weir.testing.Relay;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Random;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.json.JsonMapper;

/**
 * Reads and writes at random on three nodes, in rounds that each have a fault. After a round it waits as long as the
 * manual allows, and reads every entry on every node. The seed fixes the faults and the calls, but not how threads meet.
 */
final class Checker {

    static final int ROWS = 24;

    private static final int THREADS = 9;
    private static final int CALLS_PER_WRITE = 6;
    private static final Duration TRAFFIC = Duration.ofMillis(600);

    /** A node notices a silent channel within 2 s, and then keeps a copy for 1 s. */
    private static final Duration RECOVERY = Duration.ofSeconds(3);

    private static final Duration DEAD_WRITER = Duration.ofSeconds(10);

    enum Fault {
        NONE,
        CUT,
        CLOSE,
        KILL,
        RESTART,
        FAILOVER
    }

    record Report(int reads, int loads, int writes, int stale, List<String> examples) {}

    private final Rig rig;
    private final Random random;
    private final History history = new History();
    private final AtomicInteger loads = new AtomicInteger();
    private volatile boolean running;

    private Checker(Rig rig, Random random) {
        this.rig = rig;
        this.random = random;
    }

    /** Takes the kind of Redis, the port of PostgreSQL, a directory, the seed, how often to go through the faults, and whether tables take the place of invalidations. */
    public static void main(String[] args) throws Exception {
        try {
            Report report;
            try (Rig rig = new Rig(
                    Rig.Kind.valueOf(args[0]),
                    Boolean.parseBoolean(args[5]),
                    Integer.parseInt(args[1]),
                    ROWS,
                    Path.of(args[2]))) {
                report = new Checker(rig, new Random(Long.parseLong(args[3]))).run(Integer.parseInt(args[4]));
            }
            // Only once the servers have stopped, as this process is killed when it has reported.
            ChildJvm.say(Cached.class.getProtectionDomain().getCodeSource().getLocation());
            ChildJvm.say(JsonMapper.shared().writeValueAsString(report));
        } catch (Exception | AssertionError failure) {
            LoggerFactory.getLogger(Checker.class).warn("The run failed", failure);
        }
        System.exit(0);
    }

    private Report run(int times) throws Exception {
        List<Fault> faults = new ArrayList<>();
        for (int i = 0; i < times; i++) {
            faults.addAll(
                    rig.kind == Rig.Kind.SERVER
                            ? List.of(Fault.NONE, Fault.CUT, Fault.CLOSE, Fault.KILL, Fault.RESTART)
                            : List.of(Fault.NONE, Fault.NONE));
        }
        if (rig.kind == Rig.Kind.SENTINEL) {
            faults.add(Fault.FAILOVER);
        }
        Collections.shuffle(faults, random);
        round(Fault.NONE);
        for (Fault fault : faults) {
            round(fault);
        }
        List<String> stale = history.violations();
        List<String> examples = List.copyOf(stale.stream()
                .collect(Collectors.toMap(
                        line -> line.replaceAll("\\d+", ""), line -> line, (first, later) -> first, LinkedHashMap::new))
                .values());
        return new Report(
                history.reads(),
                loads.get(),
                history.writes(),
                stale.size(),
                examples.subList(0, Math.min(examples.size(), 20)));
    }

    private void round(Fault fault) throws Exception {
        if (fault == Fault.RESTART) {
            rig.redis.commands().save();
        }
        running = true;
        List<FutureTask<?>> threads = new ArrayList<>();
        for (int thread = 0; thread < THREADS; thread++) {
            int node = thread % Rig.NODES;
            Random own = new Random(random.nextLong());
            threads.add(new FutureTask<>(() -> callWhileRunning(node, own), null));
        }
        threads.forEach(task -> new Thread(task).start());
        Thread.sleep(TRAFFIC.toMillis());

        long from = System.nanoTime();
        Duration allowed = cause(fault, threads);
        long over = System.nanoTime() + allowed.toNanos();
        if (fault != Fault.NONE) {
            history.fault(fault.name(), from, over);
        }
        Thread.sleep(TRAFFIC.toMillis() / 4);
        stop(threads);

        TimeUnit.NANOSECONDS.sleep(Math.max(over - System.nanoTime(), History.MESSAGE.toNanos()));
        for (int node = 0; node < Rig.NODES; node++) {
            for (long id = 0; id < ROWS; id++) {
                on(node, id, random, Client::readBothCaches);
            }
        }
    }

    /** Causes a fault and ends it. Returns how long its writes may then take to have their effect. */
    private Duration cause(Fault fault, List<FutureTask<?>> threads) throws Exception {
        int node = random.nextInt(Rig.NODES);
        switch (fault) {
            case NONE -> {
                Thread.sleep(2 * TRAFFIC.toMillis());
                return Duration.ZERO;
            }
            case CUT -> {
                rig.relays.get(node).cut();
                Thread.sleep(TRAFFIC.toMillis());
                rig.relays.get(node).restore();
            }
            case CLOSE, KILL -> {
                // Later writes to the same ids would hide what this node leaves undone.
                stop(threads);
                replace(node, fault == Fault.CLOSE);
                return fault == Fault.CLOSE ? RECOVERY : DEAD_WRITER;
            }
            case RESTART -> rig.redis.server().restart();
            case FAILOVER -> {
                rig.sentinels.failOver();
                until(rig.sentinels::announcesReplica);
            }
        }
        return RECOVERY;
    }

    /** To Redis, a node that is cut off for good at its commit is one that was killed there. */
    private void replace(int node, boolean linkReturns) {
        long id = random.nextInt(ROWS);
        on((node + 1) % Rig.NODES, id, random, Client::readBothCaches);
        Relay relay = rig.relays.get(node);
        rig.replace(node, app -> {
            Client last = new Client(node, Rig.keepsCopies(node), app, history, random, id, loads);
            if (linkReturns) {
                relay.cut();
                until(() -> !app.gateway().isAvailable("any"));
                last.writeAnd(() -> {}, "a write before closing");
                relay.restore();
            } else {
                // A table's guard is awaited only by the commit itself.
                last.writeAnd(
                        () -> {
                            until(() -> !rig.byTables
                                    || rig.redis.commands().zrange(app.prefix() + ":c::guards", 0, -1).stream()
                                            .flatMap(String::lines)
                                            .anyMatch(target -> target.endsWith("\titem" + id)));
                            relay.cut();
                        },
                        "a writer that was killed");
            }
        });
    }

    private void callWhileRunning(int node, Random own) {
        while (running) {
            on(
                    node,
                    own.nextInt(ROWS),
                    own,
                    own.nextInt(CALLS_PER_WRITE) == 0 ? Client::writeAtRandom : Client::readAtRandom);
        }
    }

    private void on(int node, long id, Random own, Consumer<Client> call) {
        rig.on(node, app -> call.accept(new Client(node, Rig.keepsCopies(node), app, history, own, id, loads)));
    }

    private void stop(List<FutureTask<?>> threads) throws Exception {
        running = false;
        for (FutureTask<?> thread : threads) {
            thread.get();
        }
    }
}
