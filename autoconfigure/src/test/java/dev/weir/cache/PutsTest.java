package dev.weir.cache;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.cache.Stock.Item;
import dev.weir.cache.Stock.Table;
import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.testing.App;
import dev.weir.testing.Front;
import dev.weir.testing.LosingDataSource;
import dev.weir.testing.TestRedis;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import reactor.core.publisher.Mono;

/** What puts, immediate evictions and entities leave in a cache, in Redis and with {@code store: local}. */
@Tag("redis")
@ParameterizedClass
@ValueSource(strings = {"redis", "local"})
class PutsTest {

    private static App app;

    static class Items {
        private final Table table;

        Items(Table table) {
            this.table = table;
        }

        @Cached("items")
        public Optional<Item> findById(long id) {
            return Optional.ofNullable(table.entities().find(Item.class, id));
        }

        @Cached(name = "items", each = "#ids")
        public Map<Long, Item> findAll(List<Long> ids) {
            return Map.of(ids.get(0), table.entities().find(Item.class, ids.get(0)));
        }

        @Cacheable("entities")
        public Item find(long id) {
            return table.entities().find(Item.class, id);
        }

        @CachePut(cacheNames = "entities", key = "#result.id")
        public Item save(Item item) {
            return table.entities().merge(item);
        }

        @Cached("in-doubt")
        public String name(long id) {
            return table.name(id);
        }

        @Invalidates(name = "in-doubt", key = "#result.id")
        public Item change(Supplier<Item> work) {
            return work.get();
        }

        @CacheEvict(cacheNames = "rows", allEntries = true, beforeInvocation = true)
        public void reload(Runnable work) {
            work.run();
        }
    }

    @Parameter
    String store;

    private final Front.WithCacheable service = app.get(Front.WithCacheable.class);
    private final Cache rows = app.get(CacheManager.class).getCache("rows");
    private final Items items = app.get(Items.class);
    private final Table table = app.get(Table.class);
    private final long id = table.insert();

    @BeforeParameterizedClassInvocation
    static void start(String store) {
        app = Front.addTo(App.on(TestRedis.single()))
                .with(Stock.class, Items.class)
                .properties("weir.defaults.cache.store=" + store)
                .start();
        until(app.get(CacheRegistry.class)::isChannelUp);
    }

    @AfterParameterizedClassInvocation(injectArguments = false)
    static void stop() {
        app.close();
    }

    private static void elsewhere(Runnable work) {
        Callers.start(Executors.callable(work)).result();
    }

    private String cached() {
        return Callers.start(() -> rows.get(id, String.class)).result();
    }

    private String read() {
        return service.row(id, () -> table.name(id));
    }

    @Test
    void aCachePutIsStoredUnlessAnotherWriteOvertakesIt() {
        service.put(id, () -> table.inTransaction(() -> table.rename(id, "first")));
        assertThat(cached()).isEqualTo("first");

        service.put(id, () -> {
            table.inTransaction(() -> table.rename(id, "older"));
            elsewhere(() -> service.put(id, () -> table.rename(id, "newer")));
            return "older";
        });

        assertThat(read()).isEqualTo("newer");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anEvictionAndAPutInOneTransactionYieldOnlyToAnotherWriter(boolean overtaken) {
        table.inTransaction(() -> {
            rows.evict(id);
            rows.put(id, "older");
            if (overtaken) {
                elsewhere(() -> service.write(id, () -> table.rename(id, "newer")));
            }
            return null;
        });

        assertThat(read()).isEqualTo(overtaken ? "newer" : "older");
    }

    @Test
    void anEvictionBeforeTheMethodIsRepeatedAfterIt() {
        service.evictAndWrite(
                id,
                () -> table.inTransaction(() -> {
                    elsewhere(this::read);
                    rows.put(-id, "another key");
                    return table.rename(id, "new");
                }));

        assertThat(read()).isEqualTo("new");
    }

    @Test
    void aMethodThatRefillsTheCacheItHasClearedKeepsWhatItPuts() {
        items.reload(() -> rows.put(id, "reloaded"));
        assertThat(cached()).isEqualTo("reloaded");

        table.transaction(template -> {}).executeWithoutResult(status -> items.reload(() -> rows.put(id, "again")));
        assertThat(cached()).isEqualTo("again");
    }

    @Test
    void aPutAfterAMissYieldsToAnEvictionAndStopsASlowLoad() {
        assertThat(rows.get(id)).isNull();
        elsewhere(() -> rows.evict(id));
        Gate load = new Gate();
        Callers<String> slow = Callers.start(() -> service.row(id, () -> {
            load.pass();
            return "old";
        }));
        load.awaitArrival();

        rows.put(id, table.rename(id, "new"));
        load.open();
        slow.result();

        assertThat(cached()).isNull();
    }

    @Test
    void aPutAfterAMissLeavesAWriteInBetweenInPlace() {
        assertThat(rows.get(id)).isNull();
        elsewhere(() -> rows.put(id, "written"));

        rows.put(id, "loaded");

        assertThat(cached()).isEqualTo("written");
    }

    @Test
    void aMissOfAnEarlierRequestDoesNotMakeAPutAFill() {
        try {
            RequestContextHolder.setRequestAttributes(new ServletRequestAttributes(new MockHttpServletRequest()));
            assertThat(rows.get(id)).isNull();
            elsewhere(() -> rows.put(id, "first"));
            RequestContextHolder.setRequestAttributes(new ServletRequestAttributes(new MockHttpServletRequest()));

            rows.put(id, "second");
        } finally {
            RequestContextHolder.resetRequestAttributes();
        }

        assertThat(cached()).isEqualTo("second");
    }

    @Test
    void aCommittedPutLeavesNoFillThatReadTheRowBeforeIt() {
        table.transaction(template -> {}).executeWithoutResult(status -> {
            rows.put(id, table.rename(id, "new"));
            elsewhere(() -> {
                rows.evict(id);
                rows.get(id);
                rows.put(id, table.name(id));
            });
        });

        assertThat(read()).isEqualTo("new");
    }

    @Test
    void aCachePutInsideAnotherManagersTransactionIsNotStoredBeforeTheOuterCommit() {
        TransactionTemplate otherDatabase =
                new TransactionTemplate(new DataSourceTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:")));

        table.transaction(template -> {}).executeWithoutResult(outer -> {
            otherDatabase.execute(inner -> service.put(id, () -> table.rename(id, "never")));
            outer.setRollbackOnly();
        });

        assertThat(read()).isEqualTo("old");
    }

    @Test
    void putsThatOverlapNeverLeaveTheKeyEmpty() {
        rows.put(id, 0);

        List<Long> misses = Callers.start(
                        8,
                        thread -> IntStream.range(0, 100)
                                .filter(guess -> {
                                    Integer count = rows.get(id, Integer.class);
                                    rows.put(id, count == null ? 1 : count + 1);
                                    return count == null;
                                })
                                .count())
                .results();

        assertThat(misses).containsOnly(0L);
    }

    @Test
    void aTransactionGetsItsOwnEntityAndItsEditsEndTheEntry() {
        List<LongFunction<Item>> finders = List.of(
                key -> items.findById(key).orElseThrow(),
                key -> items.findAll(List.of(key)).get(key),
                items::find);
        for (LongFunction<Item> finder : finders) {
            long key = table.insert();
            for (int stock = 10; stock > 5; stock--) {
                if (stock % 2 == 1) {
                    assertThat(finder.apply(key).stock).isEqualTo(stock);
                }
                table.inTransaction(() -> finder.apply(key).stock--);
            }

            assertThat(table.entities().find(Item.class, key).stock).isEqualTo(5);
            assertThat(finder.apply(key).stock).isEqualTo(5);
        }
    }

    @Test
    void aGetByHandInATransactionGivesAnEntityOnlyIfItWasPut() {
        Cache entities = app.get(CacheManager.class).getCache("entities");
        for (int round = 0; round < 3; round++) {
            items.find(id);
            table.inTransaction(() -> Objects.requireNonNullElseGet(
                            entities.get(id, Item.class), () -> table.entities().find(Item.class, id))
                    .stock--);
        }
        assertThat(table.entities().find(Item.class, id).stock).isEqualTo(7);
        assertThat(entities.get(id, Item.class)).isNotNull();

        entities.put(-id, items.find(id));
        assertThat(table.inTransaction(() -> entities.get(-id, Item.class))).isNotNull();
    }

    @Test
    void anEntityThatATransactionOnlyReadsIsStored() {
        table.inTransaction(() -> items.find(id));
        table.rename(id, "unseen");

        assertThat(items.find(id).name).isEqualTo("old");
    }

    @Test
    void anEditToAReadOnlyEntityIsNotStored() {
        table.transaction(template -> template.setReadOnly(true)).executeWithoutResult(status -> {
            table.entities().find(Item.class, id).name = "unsaved";
            items.find(id);
        });

        assertThat(items.find(id).name).isEqualTo("old");
    }

    @Test
    void aSavedEntityIsNeverCachedWithItsOldVersion() {
        for (int version = 0; version < 3; version++) {
            Item item = items.find(id);
            assertThat(item.version).isEqualTo(version);
            item.stock--;
            table.inTransaction(() -> items.save(item));
        }
    }

    @Test
    void aLostCommitClearsTheCacheIfItsKeyNeedsTheResult() {
        items.name(id);
        app.get(LosingDataSource.class).loseNextCommitsReply();

        assertThatThrownBy(() -> items.change(() -> table.inTransaction(() -> {
                    table.rename(id, "new");
                    return table.entities().find(Item.class, id);
                })))
                .hasRootCauseMessage("The connection was lost");

        assertThat(items.name(id)).isEqualTo("new");
    }

    @Test
    void aWriteThatGoesOnAfterItsCancellationIsInvalidatedAgain() {
        service.write(id, Mono.never()).subscribe().dispose();
        read();

        table.rename(id, "new");

        until(() -> read().equals("new"));
    }
}
