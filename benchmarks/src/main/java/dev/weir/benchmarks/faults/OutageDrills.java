package dev.weir.benchmarks.faults;

import dev.weir.testing.App;
import dev.weir.testing.ChildJvm;
import dev.weir.testing.Relay;
import dev.weir.testing.Shop;
import dev.weir.testing.TestRedis;
import java.io.IOException;
import java.util.concurrent.ThreadLocalRandom;

/** The drills on one server. */
final class OutageDrills {

    private final Readings readings;
    private final Shop.Database database = new Shop.Database();

    OutageDrills(Readings readings) {
        this.readings = readings;
    }

    private App.Builder shops(String[] redis) {
        return Rig.shops(redis, database);
    }

    /** Runs the healthy and the degraded paths, so that the figures are not those of the JIT compiler. */
    void warmUp() {
        try (TestRedis redis = TestRedis.start();
                App app = shops(redis.properties()).start();
                Callers callers = new Callers(app.get(Shop.class))) {
            Rig.sleep(3000);
            redis.server().kill();
            Rig.millisUntil(() -> callers.degraded() > 5000);
        }
    }

    void frozenAndKilled() {
        try (TestRedis redis = TestRedis.start();
                App app = shops(redis.properties()).start();
                Callers callers = new Callers(app.get(Shop.class))) {
            outage("Redis frozen", app, callers, redis.server()::freeze, redis.server()::thaw);
            outage("Redis killed", app, callers, redis.server()::kill, redis.server()::restart);
        }
    }

    private void outage(String fault, App app, Callers callers, Runnable begin, Runnable end) {
        Rig.sleep(1000);
        callers.reset();
        begin.run();
        double opens = Rig.millisUntil(() -> !app.gateway().isAvailable("any"));
        Rig.sleep(500);
        readings.millis(fault, "longest call", callers.millisAt(1));
        readings.millis(fault, "until the breaker opens", opens);
        callers.reset();
        Rig.sleep(3000 + ThreadLocalRandom.current().nextInt(1400));
        readings.millis(fault, "p99 of a call, breaker open", callers.millisAt(0.99));
        end.run();
        readings.millis(fault, "from its return to service", millisUntilServed(app));
    }

    static double millisUntilServed(App app) {
        return Rig.millisUntil(() -> app.get(Shop.class).reachesRedis("any"));
    }

    void downAtStartUp() {
        try (TestRedis redis = TestRedis.start()) {
            redis.server().freeze();
            long start = System.nanoTime();
            try (App app = shops(redis.properties()).start()) {
                readings.millis("Frozen at start-up", "until the application has started", Rig.millisSince(start));
                redis.server().thaw();
                readings.millis("Frozen at start-up", "from its return to service", millisUntilServed(app));
            }
            redis.server().kill();
            start = System.nanoTime();
            try (App app = shops(redis.properties()).start()) {
                readings.millis("Down at start-up", "until the application has started", Rig.millisSince(start));
                redis.server().restart();
                readings.millis("Down at start-up", "from its return to service", millisUntilServed(app));
            }
        }
    }

    void cutOff() {
        try (TestRedis redis = TestRedis.start();
                Relay relay = Relay.to(redis)) {
            App.Builder shops = shops(redis.properties());
            try (App near = shops.start();
                    App far = shops.properties(relay.properties()).start()) {
                Shop connected = near.get(Shop.class);
                Shop isolated = far.get(Shop.class);
                isolated.revision(-1);
                connected.revision(-2);
                Rig.sleep(ThreadLocalRandom.current().nextInt(800));

                relay.freeze();
                long unheard = connected.revise(-1);
                readings.millis(
                        "A node is cut off",
                        "until it drops a copy that another invalidated",
                        Rig.millisUntil(() -> isolated.revision(-1) == unheard));

                Rig.millisUntil(() -> !far.gateway().isAvailable("any"));
                long missed = isolated.revise(-2);
                Rig.sleep(2000);
                relay.restore();
                readings.millis(
                        "A node is cut off",
                        "from its return until others see its invalidation",
                        Rig.millisUntil(() -> connected.revision(-2) == missed));
            }
        }
    }

    void leaseHolderDies() throws IOException {
        try (TestRedis redis = TestRedis.start();
                App survivor = shops(redis.properties())
                        .properties("weir.caches.revisions.load-wait=1m")
                        .start()) {
            try (ChildJvm holder = child(redis, survivor.prefix(), Child.LOAD_FOREVER)) {
                holder.hear();
            }
            long start = System.nanoTime();
            survivor.get(Shop.class).revision(1);
            readings.millis("A lease holder is killed", "until another node has loaded", Rig.millisSince(start));
        }
    }

    void jvmPauses() throws IOException {
        try (TestRedis redis = TestRedis.start();
                ChildJvm child = child(redis, "paused", Child.KEEP_CALLING)) {
            child.hear();
            for (int pause = 0; pause < 3; pause++) {
                child.pause();
                Rig.sleep(1000);
                child.resume();
                Rig.sleep(500);
            }
            child.proceed();
            readings.count("The JVM stops three times for 1 s", "degraded decisions", Long.parseLong(child.hear()));
        }
    }

    private static ChildJvm child(TestRedis redis, String prefix, String job) throws IOException {
        return new ChildJvm("256m", Child.class, String.valueOf(redis.server().port()), prefix, job);
    }

    /** A node in a JVM of its own, which can be killed or paused. */
    static final class Child {

        static final String LOAD_FOREVER = "load";
        static final String KEEP_CALLING = "call";

        public static void main(String[] args) throws IOException {
            Rig.quieten();
            Shop.Database database = new Shop.Database();
            try (App app = Rig.shops(TestRedis.properties(Integer.parseInt(args[0])), database)
                    .properties("weir.key-prefix=" + args[1])
                    .start()) {
                Shop shop = app.get(Shop.class);
                millisUntilServed(app);
                if (args[2].equals(LOAD_FOREVER)) {
                    shop.revision(0);
                    database.duringLoad = () -> {
                        ChildJvm.say("loading");
                        Rig.sleep(60_000);
                    };
                    shop.revision(1);
                    return;
                }
                try (Callers callers = new Callers(shop)) {
                    Rig.sleep(1000);
                    callers.reset();
                    ChildJvm.say("calling");
                    ChildJvm.awaitParent();
                    ChildJvm.say(callers.degraded());
                }
            }
        }
    }
}
