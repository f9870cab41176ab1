package dev.weir.faults;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.internal.redis.PrimaryStatus;
import dev.weir.testing.App;
import dev.weir.testing.Load;
import dev.weir.testing.Sentinels;
import dev.weir.testing.Server;
import dev.weir.testing.Shop;
import dev.weir.testing.TestRedis;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Primaries change and slots move while limits and caches are in use, and no caller sees an exception. */
@Tag("redis")
@Timeout(90)
@Tag("slow")
class FailoverTest {

    private static final int PRODUCTS = 64;

    private final Shop.Database database = new Shop.Database();

    private static Load traffic(Shop shop) {
        return new Load(3, step -> {
            shop.browse("customer" + step % 20);
            shop.revision(step % PRODUCTS);
            if (step % 5 == 0) {
                shop.revise(step % PRODUCTS);
            }
        });
    }

    private static boolean isServedBy(App app, Server server) {
        return app.gateway().primaries().contains(new PrimaryStatus(server.address(), null));
    }

    /** Both nodes charge one budget, and hear each other's invalidations. */
    private static void assertActAsOne(Shop one, Shop other, String customer) {
        until(() -> one.reachesRedis(customer) && other.reachesRedis(customer));
        assertThat(one.order(customer).remaining())
                .isEqualTo(other.order(customer).remaining() + 1);
        for (long id = PRODUCTS; id < PRODUCTS + 10; id++) {
            long product = id;
            other.revision(product);
            long written = one.revise(product);
            until(() -> other.revision(product) == written);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void sentinelNamesANewPrimary(boolean oldOneIsAlive) {
        try (Sentinels redis = new Sentinels()) {
            redis.sentinel.call(
                    "ACL SETUSER watcher on >secret +ping +sentinel|master +sentinel|get-master-addr-by-name");
            App.Builder shops = Shop.in(App.builder().properties(redis.properties()), database)
                    .properties(
                            "spring.data.redis.sentinel.username=watcher",
                            "spring.data.redis.sentinel.password=secret");
            assertThatThrownBy(shops.properties("spring.data.redis.sentinel.master=typo")::start)
                    .hasStackTraceContaining("no master named 'typo'");
            try (App one = shops.start();
                    App other = shops.start()) {
                assertThat(isServedBy(one, redis.primary)).isTrue();

                try (Load load = traffic(one.get(Shop.class))) {
                    load.awaitSteps(50);
                    if (oldOneIsAlive) {
                        redis.failOver();
                    } else {
                        redis.primary.kill();
                    }
                    until(() -> isServedBy(one, redis.replica) && isServedBy(other, redis.replica));
                    load.awaitSteps(50);
                }

                assertActAsOne(one.get(Shop.class), other.get(Shop.class), "newcomer");
                assertThat(redis.replica.keys("*newcomer*")).hasSize(1);
            }
        }
    }

    @Test
    void aClusterPromotesAReplicaAndADeadShardDegradesOnlyItsKeys() {
        try (TestRedis cluster = TestRedis.startCluster(1, "cluster-node-timeout 2000")) {
            App.Builder shops = Shop.in(App.on(cluster), database);
            List<Server> servers = cluster.servers();
            try (App one = shops.start();
                    App other = shops.start();
                    Load load = traffic(one.get(Shop.class))) {
                Shop shop = one.get(Shop.class);
                List<String> customers =
                        IntStream.range(100, 140).mapToObj(i -> "buyer" + i).toList();
                customers.forEach(shop::order);
                List<String> onFirst = customersOn(servers.get(0), customers);
                List<String> onSecond = customersOn(servers.get(1), customers);

                servers.get(0).kill();
                until(() -> isServedBy(one, servers.get(3)) && isServedBy(other, servers.get(3)));
                assertActAsOne(shop, other.get(Shop.class), onFirst.get(0));

                servers.get(1).kill();
                load.awaitSteps(200);
                assertThat(customers.stream()
                                .filter(customer -> shop.order(customer).degraded()))
                        .isNotEmpty()
                        .isEqualTo(onSecond);
                assertThat(one.gateway().primaries())
                        .filteredOn(PrimaryStatus::available)
                        .hasSize(2);
            }
        }
    }

    private static List<String> customersOn(Server server, List<String> customers) {
        return customers.stream()
                .filter(customer -> !server.keys("*" + customer + "*").isEmpty())
                .toList();
    }

    @Test
    void limitsAndCachesFollowSlotsThatMoveUnderLoad() {
        try (TestRedis cluster = TestRedis.startCluster(0, "cluster-node-timeout 60000");
                App app = Shop.in(App.on(cluster), database)
                        .properties("weir.redis.timeout=1s", "weir.caches.revisions.local-ttl=0")
                        .start()) {
            Shop shop = app.get(Shop.class);
            shop.order("mover");
            shop.revision(0);
            List<String> keys = cluster.keys(app.prefix() + ":*");

            try (Load load = new Load(1, step -> {
                        shop.browse("mover");
                        assertThat(shop.revise(0)).isEqualTo(shop.revision(0));
                    });
                    Load reads = new Load(4, step -> shop.revision(0))) {
                for (String key : keys) {
                    load.awaitSteps(5);
                    reads.awaitSteps(5);
                    Server from = cluster.ownerOf(key);
                    Server to = cluster.servers().get((cluster.servers().indexOf(from) + 1) % 3);
                    cluster.moveSlotOf(key, to, () -> shop.order("mover"));
                }
                load.awaitSteps(5);
            }

            until(() -> shop.reachesRedis("mover"));
            assertThat(shop.order("mover").remaining()).isLessThan(Shop.PERMITS - 2L);
            assertThat(shop.revision(0)).isEqualTo(database.read(0));
        }
    }
}
