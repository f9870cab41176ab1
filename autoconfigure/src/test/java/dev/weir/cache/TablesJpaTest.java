package dev.weir.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.cache.internal.model.CacheStats.Uncached;
import dev.weir.testing.App;
import dev.weir.testing.TestDatabase;
import dev.weir.testing.TestRedis;
import jakarta.persistence.CascadeType;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.OneToMany;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import javax.sql.DataSource;
import org.hibernate.annotations.OnDelete;
import org.hibernate.annotations.OnDeleteAction;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ComponentScan;
import org.springframework.context.annotation.FilterType;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.Modifying;
import org.springframework.data.jpa.repository.Query;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

/** A Spring Data JPA service that has {@code tables = "auto"} and no invalidation, on two nodes. */
@Tag("database")
class TablesJpaTest {

    @Entity(name = "Brand")
    static class Brand {
        @Id
        long id;

        String name = "old";

        @ElementCollection
        @OnDelete(action = OnDeleteAction.CASCADE)
        List<String> topics = new ArrayList<>();

        @OneToMany(mappedBy = "brand", cascade = CascadeType.ALL, orphanRemoval = true)
        List<Article> articles = new ArrayList<>();
    }

    @Entity(name = "Article")
    static class Article {
        @Id
        long id;

        String name;

        @ManyToOne
        @OnDelete(action = OnDeleteAction.CASCADE)
        Brand brand;

        static Article of(long id, String name, Brand brand) {
            Article article = new Article();
            article.id = id;
            article.name = name;
            article.brand = brand;
            return article;
        }
    }

    interface Brands extends JpaRepository<Brand, Long> {}

    interface Articles extends JpaRepository<Article, Long> {
        @Modifying
        @Transactional
        @Query("update Article set name = :name")
        void renameAll(String name);

        @Modifying
        @Transactional
        @Query(value = "update Article set name = upper(name)", nativeQuery = true)
        void shout();

        @Cached(name = "counts", tables = "auto")
        long countByName(String name);
    }

    static class Shop {
        private final Articles articles;
        private final AtomicInteger loads = new AtomicInteger();

        Shop(Articles articles) {
            this.articles = articles;
        }

        @Cached(name = "labels", ttl = "10m", tables = "auto")
        public String label(long id) {
            loads.incrementAndGet();
            return uncached(id);
        }

        /** Its query is always sent, but the article may come from the persistence context. */
        @Cached(name = "mixed", tables = "auto")
        public String mixed(long id) {
            return labelOf(articles.findById(id)) + " of " + articles.count();
        }

        @Cached(name = "batch", each = "#ids", tables = "auto")
        public Map<Long, String> names(List<Long> ids) {
            return articles.findAllById(ids).stream()
                    .collect(Collectors.toMap(article -> article.id, article -> article.name));
        }

        @Cached(name = "by-key", key = "#id")
        public String byKey(long id) {
            return uncached(id);
        }

        public String uncached(long id) {
            return labelOf(articles.findById(id));
        }

        public int loads() {
            return loads.get();
        }

        private static String labelOf(Optional<Article> found) {
            return found.map(article -> article.name + " by " + article.brand.name)
                    .orElse("none");
        }
    }

    static class Window {
        @Cached(name = "window", key = "#key", tables = "auto")
        public String show(String key, Supplier<String> load) {
            return load.get();
        }

        @Cached(
                name = "named",
                key = "'all'",
                tables = {"auto", "Article"})
        public String named(Supplier<String> load) {
            return load.get();
        }

        @Cached(name = "topics", key = "'all'", tables = "auto")
        public List<String> topics(Supplier<List<String>> load) {
            return load.get();
        }
    }

    @EnableTransactionManagement
    static class Beans {
        @Bean
        LocalContainerEntityManagerFactoryBean entityManagerFactory(DataSource source) {
            return Jpa.factory(source, Map.of("hibernate.jdbc.batch_size", "10"), Brand.class, Article.class);
        }

        @Bean
        JpaTransactionManager transactionManager(EntityManagerFactory factory) {
            return new JpaTransactionManager(factory);
        }
    }

    @EnableJpaRepositories(
            considerNestedRepositories = true,
            includeFilters =
                    @ComponentScan.Filter(
                            type = FilterType.ASSIGNABLE_TYPE,
                            classes = {Brands.class, Articles.class}))
    static class Repositories {}

    private static Nodes nodes;

    private final Shop shop = nodes.get(0, Shop.class);
    private final Articles articles = nodes.get(0, Articles.class);
    private final Brands brands = nodes.get(0, Brands.class);
    private final TransactionTemplate transaction =
            new TransactionTemplate(nodes.get(0, PlatformTransactionManager.class));
    private Brand brand;

    @BeforeAll
    static void start() {
        nodes = new Nodes(
                TestDatabase.create()
                        .addTo(App.on(TestRedis.single()))
                        .with(Beans.class, Repositories.class, Shop.class, Window.class),
                2);
    }

    @AfterAll
    static void stop() {
        nodes.close();
    }

    @BeforeEach
    void reset() {
        brands.deleteAllInBatch();
        brand = new Brand();
        brand.articles.add(Article.of(1, "old", brand));
        brand = brands.save(brand);
        nodes.clear(TestRedis.single());
    }

    private void write(String way) {
        Article changed = Article.of(1, "new", brand);
        switch (way) {
            case "save" -> articles.save(changed);
            case "saveAndFlush" -> articles.saveAndFlush(changed);
            case "saveAll" -> articles.saveAll(List.of(changed, Article.of(2, "new", brand)));
            case "deleteById" -> articles.deleteById(1L);
            case "delete" -> articles.delete(changed);
            case "a batch delete" -> articles.deleteAllByIdInBatch(List.of(1L));
            case "a query" -> articles.renameAll("new");
            case "a native query" -> articles.shout();
            case "dirty checking" ->
                transaction.executeWithoutResult(status -> articles.findById(1L).orElseThrow().name = "new");
            case "a cascade of JPA" ->
                transaction.executeWithoutResult(
                        status -> brands.findById(0L).orElseThrow().articles.clear());
            case "a cascade of the database" -> brands.deleteAllInBatch();
            default ->
                transaction.executeWithoutResult(status -> brands.findById(0L).orElseThrow().name = "new");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "save",
                "saveAndFlush",
                "saveAll",
                "deleteById",
                "delete",
                "a batch delete",
                "a query",
                "a native query",
                "dirty checking",
                "a cascade of JPA",
                "a cascade of the database",
                "a change to the parent"
            })
    void noWayToWriteLeavesAStaleValue(String way) {
        Shop other = nodes.get(1, Shop.class);
        int loads = shop.loads() + other.loads();
        assertThat(List.of(shop.label(1), other.label(1), shop.label(1), other.label(1)))
                .containsOnly("old by old");
        assertThat(shop.loads() + other.loads()).isEqualTo(loads + 1);

        write(way);

        assertThat(shop.label(1)).isEqualTo(shop.uncached(1)).isNotEqualTo("old by old");
        nodes.awaitMessages(TestRedis.single());
        assertThat(other.label(1)).isEqualTo(shop.uncached(1));
    }

    @Test
    void aRepositorysOwnMethodAndABatchAreReachedToo() {
        assertThat(articles.countByName("old")).isOne();
        assertThat(shop.names(List.of(1L, 2L))).containsOnlyKeys(1L);
        assertThat(shop.names(List.of(1L, 2L))).containsOnlyKeys(1L);
        assertThat(nodes.stats(0, "batch").localHits.sum()).isEqualTo(2);

        write("saveAll");

        assertThat(articles.countByName("old")).isZero();
        assertThat(shop.names(List.of(1L, 2L))).isEqualTo(Map.of(1L, "new", 2L, "new"));
    }

    @Test
    void aTransactionReadsWhatItHasNotFlushedYet() {
        shop.label(1);
        shop.label(2);

        transaction.executeWithoutResult(status -> {
            articles.save(Article.of(2, "second", brand));
            assertThat(shop.label(2)).isEqualTo("second by old");
            articles.findById(1L).orElseThrow().name = "new";
            assertThat(shop.label(1)).isEqualTo("new by old");
            status.setRollbackOnly();
        });

        assertThat(List.of(shop.label(1), shop.label(2))).containsExactly("old by old", "none");
    }

    @Test
    void aLoadThatThePersistenceContextAnswersIsNotStoredWithoutItsTables() {
        transaction.executeWithoutResult(status -> {
            articles.findById(1L);
            shop.label(1);
            shop.mixed(1);
        });

        write("a change to the parent");

        assertThat(List.of(shop.label(1), shop.mixed(1))).containsExactly("old by new", "old by new of 1");
    }

    @Test
    void suchALoadIsCountedAsHavingNoTablesAndIsStoredOnceTheyAreNamed() {
        Window window = nodes.get(0, Window.class);
        long before = nodes.stats(0, "labels").uncached(Uncached.NO_TABLES).sum();

        transaction.executeWithoutResult(status -> {
            articles.findById(1L);
            shop.label(1);
            window.named(() -> shop.uncached(1));
        });

        assertThat(nodes.stats(0, "labels").uncached(Uncached.NO_TABLES).sum()).isEqualTo(before + 1);
        assertThat(window.named(() -> "loaded again")).startsWith("old by").isEqualTo(shop.uncached(1));
        write("a change to the parent");
        assertThat(window.named(() -> shop.uncached(1))).isEqualTo("old by new");
    }

    @Test
    void aCacheWithNoTablesDoesNotHideItsReadsFromOneThatHasThem() {
        shop.byKey(1);
        Supplier<String> read =
                () -> nodes.get(0, Window.class).show("k", () -> shop.byKey(1) + " of " + brands.count());
        assertThat(read.get()).isEqualTo("old by old of 1");

        write("save");

        assertThat(read.get()).isEqualTo("new by old of 1");
    }

    @Test
    void norDoesItOnAnotherThread() {
        shop.byKey(1);
        Supplier<String> read = () -> nodes.get(0, Window.class)
                .show("k", () -> Callers.start(() -> shop.byKey(1)).result() + " of " + brands.count());
        assertThat(read.get()).isEqualTo("old by old of 1");

        write("a query");
        nodes.get(0, Caches.class).get("by-key", String.class).invalidate(1L);

        assertThat(read.get()).isEqualTo("new by old of 1");
    }

    @Test
    void whatWasPutIntoSuchACacheIsStillServed() {
        Cache<String> byKey = nodes.get(0, Caches.class).get("by-key", String.class);
        for (String value : List.of("first", "second")) {
            byKey.put(1L, value);
            assertThat(nodes.get(0, Window.class).show("k", () -> shop.byKey(1) + " of " + brands.count()))
                    .isEqualTo(value + " of 1");
        }
    }

    @Test
    void aLazyCollectionThatLoadsAsItIsStoredCounts() {
        Supplier<List<String>> read = () -> transaction.execute(status -> List.copyOf(nodes.get(0, Window.class)
                .topics(() -> Collections.unmodifiableList(brands.findById(0L).orElseThrow().topics))));
        assertThat(read.get()).isEmpty();

        transaction.executeWithoutResult(
                status -> brands.findById(0L).orElseThrow().topics.add("tea"));

        assertThat(read.get()).containsExactly("tea");
    }
}
