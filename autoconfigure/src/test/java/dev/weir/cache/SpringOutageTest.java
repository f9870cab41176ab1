package dev.weir.cache;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.testing.App;
import dev.weir.testing.Relay;
import dev.weir.testing.TestRedis;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.dao.DataAccessResourceFailureException;

/** Spring's cache annotations on a node that is cut off from Redis, beside one that is not. */
@Tag("redis")
class SpringOutageTest {
    @Test
    void callsShareALoadAndAMissedEvictionIsDeliveredLater() {
        Database database = new Database();
        App.Builder application = SpringProducts.on(App.on(TestRedis.single()), database);
        try (Relay relay = Relay.to(TestRedis.single());
                App direct = application.start();
                App relayed = application.properties(relay.properties()).start()) {
            SpringProducts a = relayed.get(SpringProducts.class);
            SpringProducts b = direct.get(SpringProducts.class);
            List<Long> changed = List.of(2L, 3L, 4L);
            changed.forEach(b::find);
            relay.cut();
            until(() -> !relayed.get(CacheRegistry.class).isChannelUp()
                    && !relayed.gateway().isAvailable("any"));

            Gate load = database.holdNextLoad();
            Callers<String> leader = Callers.start(() -> a.find(1));
            load.awaitArrival();
            Callers<String> followers = Callers.start(16, i -> a.find(1)).blocked();
            load.open();
            assertThat(leader.result()).isEqualTo("old");
            assertThat(followers.results()).containsOnly("old");
            assertThat(database.loads()).isEqualTo(changed.size() + 1);

            a.save(2, "new");
            a.replace(3, "new");
            Cache byHand = relayed.get(CacheManager.class).getCache("products");
            assertThat(byHand.get(4L)).isNull();
            database.write(4, "new");
            byHand.put(4L, "new");
            assertThat(List.of(a.find(2), a.findSynced(3), a.findMono(4).block()))
                    .containsOnly("new");

            assertThatExceptionOfType(DataAccessResourceFailureException.class)
                    .isThrownBy(() -> byHand.putIfAbsent(5L, "mine"));

            relay.restore();
            until(() -> changed.stream().map(b::find).allMatch("new"::equals));
        }
    }
}
