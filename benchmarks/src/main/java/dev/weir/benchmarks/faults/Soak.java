package dev.weir.benchmarks.faults;

import dev.weir.limit.Algorithm;
import dev.weir.testing.App;
import dev.weir.testing.Load;
import dev.weir.testing.Relay;
import dev.weir.testing.Server;
import dev.weir.testing.Shop;
import dev.weir.testing.TestRedis;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.stream.IntStream;
import org.springframework.boot.convert.DurationStyle;

/**
 * Runs three nodes under mixed load, random faults and overloads, and checks the limit and cache promises throughout. The
 * arguments, all optional, are the duration ({@code 5m}), {@code single} or {@code cluster}, and the faults' seed.
 */
public final class Soak {

    private static final int NODES = 3;
    private static final List<Algorithm> ALGORITHMS = List.of(Algorithm.values());
    private static final Duration LONGEST_STALE = Duration.ofSeconds(3);

    private final List<App> nodes;
    private final LimitLedger limits = new LimitLedger();
    private final CacheLedger caches;
    private final Overloads overloads;
    private final LongAccumulator longestDecisionMillis = new LongAccumulator(Math::max, 0);

    private Soak(List<App> nodes) {
        this.nodes = nodes;
        this.caches = new CacheLedger(nodes);
        this.overloads = new Overloads(nodes, limits);
    }

    /** Prints a summary, or throws at the first broken promise. */
    public static void main(String[] args) {
        Rig.quieten();
        Duration duration = DurationStyle.detectAndParse(args.length > 0 ? args[0] : "5m", ChronoUnit.MINUTES);
        String layout = args.length > 1 ? args[1] : "single";
        if (!List.of("single", "cluster").contains(layout)) {
            throw new IllegalArgumentException("Usage: Soak [duration] [single|cluster] [seed]");
        }
        long seed = args.length > 2 ? Long.parseLong(args[2]) : new Random().nextLong();
        System.out.printf("Soak: %d s, %s, seed %d. %s.%n", duration.toSeconds(), layout, seed, Rig.describeMachine());

        Shop.Database database = new Shop.Database();
        database.duringLoad = () -> Rig.sleep(ThreadLocalRandom.current().nextInt(3));
        List<Relay> relays = new ArrayList<>();
        List<App> nodes = new ArrayList<>();
        try (TestRedis redis = layout.equals("cluster")
                ? TestRedis.startCluster(0, "cluster-node-timeout 60000")
                : TestRedis.start()) {
            try {
                App.Builder shops = Rig.shops(redis.properties(), database).with(Overloads.Documents.class);
                for (int i = 0; i < NODES; i++) {
                    if (!redis.isCluster()) {
                        relays.add(Relay.to(redis));
                    }
                    nodes.add((redis.isCluster()
                                    ? shops
                                    : shops.properties(relays.get(i).properties()))
                            .start());
                }
                Soak soak = new Soak(nodes);
                soak.run(new Faults(redis, relays, soak.limits, soak.overloads, seed), duration);
                requireExpiry(redis);
            } finally {
                nodes.forEach(App::close);
                relays.forEach(Relay::close);
            }
        }
        System.out.println("Every promise held.");
    }

    private void run(Faults faults, Duration duration) {
        double slowestRecovery = 0;
        long start = System.nanoTime();
        try (Load load = new Load(4 * NODES, this::step)) {
            while (Rig.millisSince(start) < duration.toMillis() && !load.hasFailed()) {
                Rig.sleep(1500);
                String fault = faults.inflictOne();
                double recovery = Rig.millisUntil(this::allAreServed);
                slowestRecovery = Math.max(slowestRecovery, recovery);
                System.err.printf(
                        "%4.0f s  %s, served again after %.0f ms%n", Rig.millisSince(start) / 1000, fault, recovery);
                caches.awaitConvergence(LONGEST_STALE);
            }
        }
        System.out.println("Faults: " + faults.summary());
        System.out.println("Limits: " + limits.audit());
        System.out.println("Caches: " + caches.summary());
        System.out.println("Overload: " + overloads.summary());
        System.out.printf(
                "No caller saw an exception. Longest decision %d ms; slowest return to service %.0f ms.%n",
                longestDecisionMillis.get(), slowestRecovery);
    }

    private void step(long count) {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        int node = random.nextInt(NODES);
        int kind = random.nextInt(100);
        if (kind < 30) {
            long start = System.nanoTime();
            limits.spend(nodes.get(node), ALGORITHMS.get(kind % ALGORITHMS.size()));
            longestDecisionMillis.accumulate((long) Rig.millisSince(start));
        } else if (kind < 35) {
            nodes.get(node).get(Shop.class).browse("customer" + count % 100);
        } else if (kind < 40) {
            caches.write(node);
        } else {
            caches.read(node);
        }
        Rig.sleep(random.nextInt(3));
    }

    private boolean allAreServed() {
        return nodes.stream().allMatch(node -> IntStream.range(0, 10).allMatch(node.get(Shop.class)::reachesRedis));
    }

    private static void requireExpiry(TestRedis redis) {
        for (Server server : redis.servers()) {
            for (String key : server.commands().keys("*")) {
                if (server.commands().pttl(key) == -1) {
                    throw new AssertionError(key + " never expires");
                }
            }
        }
    }
}
