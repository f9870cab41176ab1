package dev.weir.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.cache.Stock.Table;
import dev.weir.testing.App;
import dev.weir.testing.Front;
import dev.weir.testing.TestRedis;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** What is read while an {@code @Invalidates} method runs, and after it has failed. */
@Tag("redis")
class InvalidatingMethodsTest {

    static class ByResult {
        @Invalidates(name = "cached-rows", key = "#result", condition = "#wanted")
        public long byKey(boolean wanted, Supplier<Long> work) {
            return work.get();
        }

        @Invalidates(tags = "#result")
        public long byTag(Supplier<Long> work) {
            return work.get();
        }
    }

    static class Orders {
        @Cached("orders")
        public String find(long id) {
            return "order";
        }

        @Invalidates("orders")
        @Invalidates("products")
        public void ship(long id) {}
    }

    static class Invoices {
        @Cached
        public String find(long id) {
            return "invoice";
        }

        @Invalidates("invoices")
        public void pay(long id) {}
    }

    private static App app;

    private final Front.WithCached service = app.get(Front.WithCached.class);
    private final ByResult byResult = app.get(ByResult.class);
    private final Table table = app.get(Table.class);
    private final long id = table.insert();

    @BeforeAll
    static void start() {
        app = Front.addTo(App.on(TestRedis.single()))
                .with(Stock.class, ByResult.class)
                .start();
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    private String read() {
        return service.row(id, () -> table.name(id));
    }

    private long renameAndFail() {
        table.rename(id, "new");
        throw new IllegalStateException("after the write");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aKeyOrATagThatNeedsTheResultOfAFailedMethodIsCovered(boolean byKey) {
        read();

        assertThatIllegalStateException()
                .isThrownBy(
                        byKey
                                ? () -> byResult.byKey(true, this::renameAndFail)
                                : () -> byResult.byTag(this::renameAndFail));

        assertThat(read()).isEqualTo("new");
    }

    @Test
    void butNotWhereItsConditionIsFalse() {
        read();

        assertThatIllegalStateException().isThrownBy(() -> byResult.byKey(false, this::renameAndFail));

        assertThat(read()).isEqualTo("old");
    }

    @Test
    void aReadInsideItGetsItsWrite() {
        read();

        assertThat(service.write(id, () -> {
                    read();
                    table.rename(id, "new");
                    return read();
                }))
                .isEqualTo("new");
    }

    @Test
    void soDoesOneInsideItsSubscriptionOnAnyThread() {
        read();
        Mono<String> work = Mono.fromSupplier(() -> table.rename(id, "new"))
                .publishOn(Schedulers.boundedElastic())
                .then(service.row(id, Mono.fromSupplier(() -> table.name(id))));

        assertThat(service.write(id, work).block()).isEqualTo("new");
    }

    @Test
    void aReadThatCannotLoadStillGetsWhatWasPut() {
        Cache<String> views = app.get(Caches.class).get("cached-views", String.class);
        views.put(id, "code");

        assertThat(service.write(id, () -> views.getIfPresent(id).orElse("gone")))
                .isEqualTo("code");
    }

    @Test
    void theCallbacksOfItsTransactionMayTellOthersToRead() {
        read();
        List<String> seen = new ArrayList<>();

        service.write(
                id,
                () -> table.inTransaction(() -> {
                    TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                        @Override
                        public void afterCommit() {
                            seen.add(Callers.start(() -> read()).result());
                        }
                    });
                    return table.rename(id, "new");
                }));

        assertThat(seen).containsExactly("new");
    }

    @Test
    void aPutThatFollowsAMissYieldsToAWriteInBetween() {
        Cache<String> rows = app.get(Caches.class).get("cached-rows", String.class);
        assertThat(rows.getIfPresent(id)).isEmpty();
        String loaded = table.name(id);
        Callers.start(() -> service.write(id, () -> table.rename(id, "new"))).result();

        rows.put(id, loaded);

        assertThat(rows.getIfPresent(id)).isEmpty();
        rows.put(id, table.name(id));
        assertThat(rows.getIfPresent(id)).contains("new");
    }

    @Test
    void aCacheWhoseBeanIsLeftOutMayBeInvalidated() {
        try (App slice = App.on(TestRedis.single()).with(Orders.class).start()) {
            slice.get(Orders.class).ship(1);
        }
    }

    @Test
    void aNameThatMissesTheBeansOwnCacheStopsStartUp() {
        assertThatThrownBy(App.on(TestRedis.single()).with(Invoices.class)::start)
                .hasMessageContaining("'invoices', which nothing fills. Did you mean");
    }
}
