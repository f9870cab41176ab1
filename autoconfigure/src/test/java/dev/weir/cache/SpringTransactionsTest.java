package dev.weir.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

/** Spring's cache annotations in transactions. The second node has none open, so it shows what others see. */
@Tag("redis")
class SpringTransactionsTest {
    private static final Database DATABASE = new Database();
    private static Nodes nodes;

    @EnableTransactionManagement(proxyTargetClass = true)
    static class Beans {
        @Bean
        PlatformTransactionManager transactionManager() {
            return new DataSourceTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:"));
        }
    }

    static class Audit {
        @Transactional(propagation = Propagation.REQUIRES_NEW)
        @CacheEvict(cacheNames = "products", key = "#id")
        public void save(long id, String row) {
            DATABASE.write(id, row);
        }

        @Transactional(propagation = Propagation.REQUIRES_NEW)
        @CachePut(cacheNames = "products", key = "#id")
        public String replace(long id, String row) {
            DATABASE.write(id, row);
            return row;
        }
    }

    private final SpringProducts a = nodes.get(0, SpringProducts.class);
    private final SpringProducts b = nodes.get(1, SpringProducts.class);
    private final Cache byHand = nodes.get(0, CacheManager.class).getCache("products");

    @BeforeAll
    static void start() {
        nodes = new Nodes(
                SpringProducts.on(App.on(TestRedis.single()), DATABASE)
                        .with(Beans.class, Audit.class)
                        .properties("weir.caches.products.local-ttl=0"),
                2);
    }

    @AfterAll
    static void stop() {
        nodes.close();
    }

    @BeforeEach
    void reset() {
        nodes.clear(TestRedis.single());
        DATABASE.reset();
    }

    private static void inTransaction(boolean commits, Runnable work) {
        new TransactionTemplate(nodes.get(0, PlatformTransactionManager.class)).executeWithoutResult(status -> {
            work.run();
            if (!commits) {
                status.setRollbackOnly();
            }
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void evictionsAndPutsWaitForTheCommit(boolean commits) {
        b.find(1);
        b.find(2);
        inTransaction(commits, () -> {
            a.save(1, "new");
            a.replace(2, "new");
            assertThat(List.of(a.find(1), a.find(2))).containsOnly("new");
            assertThat(List.of(b.find(1), b.find(2))).containsOnly("old");
        });

        DATABASE.write(1, "loaded");
        DATABASE.write(2, "loaded");
        assertThat(List.of(b.find(1), b.find(2))).containsExactly("loaded", commits ? "new" : "loaded");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aTransactionReadsItsOwnLoadWhichOthersGetOnlyAfterTheCommit(boolean commits) {
        inTransaction(commits, () -> {
            a.through(1, () -> "mine");
            assertThat(a.find(1)).isEqualTo("mine");
            assertThat(byHand.get(1L, String.class)).isEqualTo("mine");
            assertThat(nodes.get(1, CacheManager.class)
                            .getCache("products")
                            .retrieve(1L)
                            .join())
                    .isNull();
        });

        assertThat(b.find(1)).isEqualTo(commits ? "mine" : "old");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void ofAPutAndAnEvictionTheLaterWins(boolean commits) {
        inTransaction(commits, () -> {
            byHand.put(1L, "put");
            byHand.clear();
            byHand.put(2L, "put");
            byHand.evict(3L);
            byHand.put(3L, "put");
            byHand.put(4L, "put");
            byHand.evict(4L);
            assertThat(a.find(2)).isEqualTo("put");
        });

        assertThat(List.of(b.find(1), b.find(4))).containsOnly("old");
        assertThat(List.of(b.find(2), b.find(3))).containsOnly(commits ? "put" : "old");
    }

    @Test
    void anotherNodesEvictionBeatsAPutThatFollowedAClear() {
        inTransaction(true, () -> {
            byHand.clear();
            byHand.put(1L, "put");
            b.save(1, "new");
            Callers.start(() -> {
                        nodes.awaitMessages(TestRedis.single());
                        return true;
                    })
                    .result();
        });

        assertThat(b.find(1)).isEqualTo("new");
    }

    @Test
    void putIfAbsentDoesNotWaitForTheCommit() {
        inTransaction(true, () -> {
            assertThat(byHand.putIfAbsent(1L, "first")).isNull();
            assertThat(b.find(1)).isEqualTo("first");
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aReactivePutOnTheTransactionsThreadWaitsToo(boolean commits) {
        b.find(1);
        inTransaction(commits, () -> {
            a.replaceMono(1, "new").block();
            assertThat(b.find(1)).isEqualTo("old");
        });

        DATABASE.write(1, "loaded");
        assertThat(b.find(1)).isEqualTo(commits ? "new" : "loaded");
    }

    @Test
    void anImmediateEvictionIsRepeatedAtTheCommit() {
        b.through(1, () -> "before");
        inTransaction(true, () -> {
            byHand.evictIfPresent(1L);
            assertThat(b.find(1)).isEqualTo("old");
            DATABASE.write(1, "new");
        });

        assertThat(b.find(1)).isEqualTo("new");
    }

    @Test
    void aWriteInItsOwnTransactionOutlivesItsCallersRollback() {
        b.find(1);
        b.find(2);
        inTransaction(false, () -> {
            nodes.get(0, Audit.class).save(1, "new");
            nodes.get(0, Audit.class).replace(2, "new");
        });

        assertThat(List.of(b.find(1), b.find(2))).containsOnly("new");
    }
}
