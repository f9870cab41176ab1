package dev.weir.faults;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.cache.Cache;
import dev.weir.cache.Caches;
import dev.weir.limit.RateLimiter;
import dev.weir.limit.RateLimiters;
import dev.weir.testing.App;
import dev.weir.testing.ChildJvm;
import dev.weir.testing.Relay;
import dev.weir.testing.Shop;
import dev.weir.testing.TestRedis;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.springframework.core.task.VirtualThreadTaskExecutor;

/** Memory and threads. */
@Tag("redis")
@Tag("slow")
class ResourcesTest {

    private static final int KEYS = 1_000_000;

    @Test
    @Timeout(120)
    void aMillionKeysInAnOutageFitA256MegabyteHeap() throws IOException {
        try (ChildJvm child = new ChildJvm("256m", Flood.class, String.valueOf(TestRedis.freePort()))) {
            assertThat(child.hear()).isEqualTo("Redis is available: false");
            long halfway = Long.parseLong(child.hear());
            long atTheEnd = Long.parseLong(child.hear());

            // Even 50 bytes kept for each key of any one kind of call would be 8 MB.
            assertThat(atTheEnd - halfway).isLessThan(5_000_000);
        }
    }

    static final class Flood {
        public static void main(String[] args) {
            App.Builder nobodyListens = App.builder().properties(TestRedis.properties(Integer.parseInt(args[0])));
            try (App app = Shop.in(nobodyListens, new Shop.Database()).start()) {
                RateLimiter orders = app.get(RateLimiters.class).get("orders");
                Cache<String> cache = app.get(Caches.class).get("texts", String.class);
                ChildJvm.say("Redis is available: " + app.gateway().isAvailable("any"));
                for (int key = 1; key <= KEYS; key++) {
                    switch (key % 3) {
                        case 0 -> orders.tryAcquire(key);
                        case 1 -> cache.invalidate(key);
                        default -> cache.get(key, () -> "text");
                    }
                    if (key % (KEYS / 2) == 0) {
                        System.gc();
                        ChildJvm.say(ManagementFactory.getMemoryMXBean()
                                .getHeapMemoryUsage()
                                .getUsed());
                    }
                }
            }
        }
    }

    @Test
    void closingAnApplicationThatWasUsedLeavesNoThreadOrConnection() {
        try (Relay relay = Relay.to(TestRedis.single())) {
            Set<Thread> before = Thread.getAllStackTraces().keySet();
            try (App app = Shop.in(App.on(relay), new Shop.Database()).start()) {
                app.get(RateLimiters.class).get("orders").tryAcquireAsync("ann").join();
                app.get(Shop.class).revision(1);
                app.get(Shop.class).revise(1);
            }

            until(() -> relay.connections() == 0);
            // The JDK's shared pool and timer are not Weir's to stop.
            until(() -> Thread.getAllStackTraces().keySet().stream()
                    .filter(thread -> !before.contains(thread))
                    .allMatch(
                            thread -> thread.getName().matches("ForkJoinPool.commonPool.*|CompletableFutureDelay.*")));
        }
    }

    @Test
    @EnabledForJreRange(min = JRE.JAVA_21)
    void thousandsOfVirtualThreadsShareOneBudgetAndOneLoad() {
        Shop.Database database = new Shop.Database();
        try (App app = Shop.in(App.on(TestRedis.single()), database)
                .properties("spring.threads.virtual.enabled=true", "weir.caches.revisions.load-wait=1m")
                .start()) {
            Shop shop = app.get(Shop.class);
            VirtualThreadTaskExecutor threads = new VirtualThreadTaskExecutor();

            List<CompletableFuture<Boolean>> calls = Stream.generate(() -> CompletableFuture.supplyAsync(
                            () -> shop.revision(1) == 0 && shop.order("ann").allowed(), threads))
                    .limit(5000)
                    .toList();

            assertThat(calls.stream().filter(CompletableFuture::join)).hasSize(Shop.PERMITS);
            assertThat(database.loads).hasValue(1);
        }
    }
}
