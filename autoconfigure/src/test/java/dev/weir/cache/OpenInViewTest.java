package dev.weir.cache;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.weir.cache.Stock.Item;
import dev.weir.cache.Stock.Table;
import dev.weir.testing.App;
import dev.weir.testing.Front;
import dev.weir.testing.TestRedis;
import jakarta.persistence.EntityManager;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.dao.OptimisticLockingFailureException;

/** Under open-in-view, an edit to an entity is written whether the entity was loaded or cached. */
@Tag("redis")
class OpenInViewTest {

    static class Items {
        @Cached(name = "items", key = "#id")
        public Item cached(long id, Supplier<Item> load) {
            return load.get();
        }

        @Cached(name = "remote-items", key = "#id", localTtl = "0")
        public Item remote(long id, Supplier<Item> load) {
            return load.get();
        }

        @Cacheable(cacheNames = "spring-items", key = "#id")
        public Item cacheable(long id, Supplier<Item> load) {
            return load.get();
        }

        @Cached(name = "batched-items", each = "#ids", localTtl = "0")
        public Map<Long, Item> batch(List<Long> ids) {
            return Map.of(ids.get(0), app.get(Table.class).entities().find(Item.class, ids.get(0)));
        }
    }

    private static App app;

    private final Items items = app.get(Items.class);
    private final Table table = app.get(Table.class);
    private final EntityManager entities = table.entities();
    private final long id = table.insert();

    @BeforeAll
    static void start() {
        app = Front.addTo(App.on(TestRedis.single()))
                .with(Stock.class, Items.class)
                .start();
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    private Item find(String front) {
        Supplier<Item> load = () -> entities.find(Item.class, id);
        return switch (front) {
            case "cached" -> items.cached(id, load);
            case "remote" -> items.remote(id, load);
            case "cacheable" -> items.cacheable(id, load);
            case "batch" -> items.batch(List.of(id)).get(id);
            default -> app.get(Caches.class).get("code-items", Item.class).get(id, load);
        };
    }

    @ParameterizedTest
    @ValueSource(strings = {"cached", "remote", "cacheable", "batch", "code"})
    void aRequestThatMayWriteGetsAManagedEntity(String front) {
        table.inRequest("GET", () -> find(front));

        table.inRequest("POST", () -> {
            Item item = find(front);
            assertThat(entities.contains(item)).isTrue();
            table.inTransaction(() -> item.name = "new");
        });

        assertThat(table.name(id)).isEqualTo("new");
        table.inView(() ->
                assertThat(entities.contains(find(front))).as("with no request").isTrue());
    }

    @ParameterizedTest
    @ValueSource(strings = {"cached", "remote", "cacheable", "batch", "code"})
    void aGetIsServedAndItsEditIsWrittenAllTheSame(String front) {
        table.inRequest("GET", () -> find(front));

        table.inRequest("GET", () -> {
            Item item = find(front);
            assertThat(entities.contains(item)).isFalse();
            table.inTransaction(() -> item.name = "new");
        });

        assertThat(table.name(id)).isEqualTo("new");
        table.inRequest("GET", () -> assertThat(find(front).name).isEqualTo("new"));
    }

    @ParameterizedTest
    @CsvSource({"false, old, 0", "true, saved, 1"})
    void nothingMoreIsWrittenIfThereIsNoEditOrTheApplicationSavesIt(boolean edits, String name, long version) {
        table.inRequest("GET", () -> find("cached"));

        table.inRequest("GET", () -> {
            Item item = find("cached");
            table.inTransaction(() -> {
                if (edits) {
                    item.name = "saved";
                    entities.merge(item);
                    entities.flush();
                }
                return true;
            });
            table.inTransaction(() -> true);
        });

        assertThat(entities.find(Item.class, id)).extracting("name", "version").containsExactly(name, version);
    }

    @Test
    void anEditOfAnOutdatedCopyFailsItsCommitAndWorksOnTheNextTry() {
        table.inRequest("GET", () -> find("cached"));
        table.rename(id, "unannounced");
        Runnable sell = () -> {
            Item item = find("cached");
            table.inTransaction(() -> item.stock--);
        };

        assertThatExceptionOfType(OptimisticLockingFailureException.class)
                .isThrownBy(() -> table.inRequest("GET", sell));
        table.inRequest("GET", sell);

        assertThat(entities.find(Item.class, id)).extracting("name", "stock").containsExactly("unannounced", 9);
    }

    @Test
    void aReadByHandGivesAWriterNoLoadedEntityButOneThatWasPut() {
        Cache<Item> byHand = app.get(Caches.class).get("code-items", Item.class);
        byHand.put(-id, find("code"));

        table.inRequest("POST", () -> assertThat(byHand.getIfPresent(id)).isEmpty());
        assertThat(table.inTransaction(() -> byHand.getIfPresent(id))).isEmpty();
        assertThat(table.inTransaction(() -> byHand.getIfPresent(-id))).isPresent();
        assertThat(byHand.getIfPresent(id)).isPresent();
    }

    @Test
    void springsGetByHandGivesAWriterNoLoadedEntity() {
        var byHand = requireNonNull(app.get(CacheManager.class).getCache("spring-items"));
        find("cacheable");

        table.inRequest("POST", () -> assertThat(byHand.get(id)).isNull());
        assertThat(byHand.get(id)).isNotNull();
    }

    @Test
    void aReadOnlyTransactionWithASessionOfItsOwnIsStillServed() {
        find("cached");

        table.transaction(template -> template.setReadOnly(true))
                .executeWithoutResult(
                        status -> assertThat(entities.contains(find("cached"))).isFalse());
    }
}
