package dev.weir.benchmarks.faults;

import dev.weir.internal.redis.PrimaryStatus;
import dev.weir.testing.App;
import dev.weir.testing.Load;
import dev.weir.testing.Sentinels;
import dev.weir.testing.Server;
import dev.weir.testing.Shop;
import dev.weir.testing.TestRedis;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** The drills on Sentinel and Cluster. */
final class FailoverDrills {

    private final Readings readings;
    private final Shop.Database database = new Shop.Database();

    FailoverDrills(Readings readings) {
        this.readings = readings;
    }

    private static boolean isServedBy(App app, Server server) {
        return app.gateway().primaries().contains(new PrimaryStatus(server.address(), null));
    }

    void sentinel(String fault, Consumer<Sentinels> cause) {
        try (Sentinels redis = new Sentinels();
                App app = Rig.shops(redis.properties(), database).start();
                Callers callers = new Callers(app.get(Shop.class))) {
            Rig.sleep(500 + ThreadLocalRandom.current().nextInt(800));
            callers.reset();
            cause.accept(redis);
            Rig.millisUntil(redis::announcesReplica);
            double resumes = Rig.millisUntil(
                    () -> isServedBy(app, redis.replica) && app.get(Shop.class).reachesRedis("any"));
            readings.millis(fault, "from the announcement to service", resumes);
            readings.millis(fault, "longest call", callers.millisAt(1));
        }
    }

    void cluster() {
        try (TestRedis cluster = TestRedis.startCluster(1, "cluster-node-timeout 2000");
                App app = Rig.shops(cluster.properties(), database).start();
                Callers callers = new Callers(app.get(Shop.class))) {
            List<Server> servers = cluster.servers();
            Shop shop = app.get(Shop.class);
            shop.order("mover");
            String key = cluster.keys("*mover*").get(0);
            Rig.sleep(500);
            callers.reset();

            AtomicLong degraded = new AtomicLong();
            try (Load mover = new Load(4, step -> {
                degraded.addAndGet(shop.reachesRedis("mover") ? 0 : 1);
                Rig.sleep(1);
            })) {
                for (int move = 0; move < 2; move++) {
                    int next = (servers.indexOf(cluster.ownerOf(key)) + 1) % 3;
                    cluster.moveSlotOf(key, servers.get(next), () -> mover.awaitSteps(200));
                    mover.awaitSteps(200);
                }
            }
            readings.count("A limit's Cluster slot moves twice", "degraded decisions", degraded.get());

            Server replica = servers.get(3);
            callers.reset();
            servers.get(0).kill();
            Rig.millisUntil(() -> replica.commands().info("replication").contains("role:master"));
            double resumes = Rig.millisUntil(
                    () -> isServedBy(app, replica) && IntStream.range(0, 20).allMatch(shop::reachesRedis));
            readings.millis("Cluster failover", "from the promotion to service", resumes);
            readings.millis("Cluster failover", "longest call", callers.millisAt(1));
        }
    }
}
