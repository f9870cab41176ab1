package dev.weir.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import dev.weir.cache.Library.Author;
import dev.weir.cache.Library.Authors;
import dev.weir.cache.Library.Book;
import dev.weir.cache.Library.Books;
import dev.weir.cache.Library.Desk;
import dev.weir.cache.internal.model.CacheStats.Uncached;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import jakarta.persistence.EntityManagerFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.hibernate.Hibernate;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Sort;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Transactions and entities, on two nodes with Spring Data JPA. */
@Tag("redis")
class JpaTest {

    private static Nodes nodes;

    private final Desk desk = nodes.get(0, Desk.class);
    private final Books books = nodes.get(0, Books.class);
    private final Cache<String> titles = nodes.get(0, Caches.class).get("titles", String.class);
    private final TransactionTemplate transaction =
            new TransactionTemplate(nodes.get(0, PlatformTransactionManager.class));

    static class Shelf {
        @Cached(name = "shelved", each = "#ids")
        Map<Long, String> labels(List<Long> ids) {
            return ids.stream().collect(Collectors.toMap(id -> id, id -> "label " + id));
        }
    }

    @BeforeAll
    static void start() {
        nodes = new Nodes(
                App.on(TestRedis.single())
                        .with(Library.class, Shelf.class)
                        .properties("weir.defaults.cache.load-wait=10m"),
                2);
    }

    @AfterAll
    static void stop() {
        nodes.close();
    }

    @BeforeEach
    void reset() {
        books.saveAll(List.of(Book.of(1, "old"), Book.of(2, "old")));
        nodes.clear(TestRedis.single());
    }

    /** What a caller with no transaction would get from the cache. */
    private Optional<String> cached(long id) {
        return Callers.start(() -> titles.getIfPresent(id)).result();
    }

    @Nested
    class Transactions {

        @Test
        void anInvalidationWaitsForCommitWhileItsTransactionReadsItsOwnWrite() {
            desk.title(1);

            transaction.executeWithoutResult(status -> {
                desk.rename(1, "new");
                assertThat(desk.title(1)).isEqualTo("new");
                assertThat(titles.getIfPresent(1)).isEmpty();
                assertThat(cached(1)).contains("old");
            });

            assertThat(cached(1)).isEmpty();
            assertThat(desk.title(1)).isEqualTo("new");
        }

        @Test
        void aBatchCountsTheIdsThatItsTransactionBypasses() {
            transaction.executeWithoutResult(status -> {
                nodes.get(0, Caches.class).get("shelved", String.class).invalidate(2L);
                nodes.get(0, Shelf.class).labels(List.of(1L, 2L, 3L));
            });

            assertThat(nodes.stats(0, "shelved").uncached(Uncached.TRANSACTION).sum())
                    .isOne();
        }

        @Test
        void aRollbackInvalidatesAllTheSameAndStoresNothing() {
            desk.title(1);

            transaction.executeWithoutResult(status -> {
                desk.rename(1, "never");
                desk.title(1);
                books.saveAndFlush(Book.of(2, "never"));
                assertThat(desk.title(2)).isEqualTo("never");
                titles.put(3, "never");
                status.setRollbackOnly();
            });

            assertThat(List.of(cached(1), cached(2), cached(3))).containsOnly(Optional.empty());
        }

        @Test
        void aMissAndAPutAreStoredAfterCommit() {
            transaction.executeWithoutResult(status -> {
                desk.title(1);
                titles.put(3, "first");
                titles.put(3, "put");
                assertThat(List.of(cached(1), cached(3))).containsOnly(Optional.empty());
            });

            assertThat(List.of(cached(1), cached(3))).containsExactly(Optional.of("old"), Optional.of("put"));
        }

        @Test
        void aValueThatIsInvalidatedBeforeCommitIsNotStored() {
            transaction.executeWithoutResult(status -> {
                desk.title(1);
                desk.title(2);
                titles.put(3, "put");
                desk.rename(1, "new");
                titles.invalidate(3);
                Callers.start(() -> {
                            nodes.get(1, Desk.class).rename(2, "new");
                            return true;
                        })
                        .result();
            });

            assertThat(List.of(cached(1), cached(2), cached(3))).containsOnly(Optional.empty());
        }

        @Test
        void aMethodOnAnotherManagerInvalidatesThoughItsCallerRollsBack() {
            desk.title(1);

            new TransactionTemplate(new DataSourceTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:")))
                    .executeWithoutResult(status -> {
                        desk.renameOnNamedManager(1, "new");
                        status.setRollbackOnly();
                    });

            assertThat(desk.title(1)).isEqualTo("new");
        }

        @Test
        void aMethodThatNamesItsCallersManagerInvalidatesAfterCommitToo() {
            transaction.executeWithoutResult(status -> {
                desk.renameOnNamedManager(1, "new");
                assertThat(Callers.start(() -> desk.title(1)).result()).isEqualTo("old");
            });

            assertThat(desk.title(1)).isEqualTo("new");
        }

        @Test
        void anInnerTransactionHasInvalidationsOfItsOwn() {
            TransactionTemplate inner = new TransactionTemplate(transaction.getTransactionManager());
            inner.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
            desk.title(1);
            desk.title(2);

            transaction.executeWithoutResult(status -> {
                desk.rename(1, "outer");
                inner.executeWithoutResult(same -> {
                    assertThat(titles.getIfPresent(1)).contains("old");
                    desk.rename(2, "inner");
                });
                assertThat(cached(2)).isEmpty();
                assertThat(desk.title(1)).isEqualTo("outer");
                status.setRollbackOnly();
            });

            assertThat(desk.title(1)).isEqualTo("old");
        }

        @Test
        void aValueLoadedBeforeARollbackToASavepointIsNotStored() {
            TransactionTemplate jdbc = new TransactionTemplate(
                    new DataSourceTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:")));
            jdbc.setPropagationBehavior(TransactionDefinition.PROPAGATION_NESTED);

            jdbc.executeWithoutResult(outer -> jdbc.executeWithoutResult(nested -> {
                titles.get(1, () -> "undone");
                titles.put(2, "undone");
                nested.setRollbackOnly();
            }));

            assertThat(List.of(cached(1), cached(2))).containsOnly(Optional.empty());
        }

        @Test
        void twoTransactionsThatLoadTwoKeysInOppositeOrderDoNotStall() {
            CountDownLatch bothHaveOne = new CountDownLatch(2);

            Callers<String> both = Callers.start(
                    2,
                    i -> transaction.execute(status -> {
                        String first = desk.title(1 + i);
                        bothHaveOne.countDown();
                        Gate.await(bothHaveOne);
                        return first + desk.title(2 - i);
                    }));

            assertThat(both.results()).containsOnly("oldold");
        }

        @Test
        void aMissTakesAFenceButNoLease() {
            transaction.executeWithoutResult(status -> {
                titles.get(4, () -> "own");

                assertThat(EntryString.at(TestRedis.single(), nodes.node(0).prefix() + ":c:titles:4"))
                        .matches(EntryString::hasFenceButNoLease);
            });
        }

        @Test
        void aReadOnlyTransactionStoresAtOnce() {
            transaction.setReadOnly(true);

            transaction.executeWithoutResult(status -> {
                desk.title(1);
                assertThat(cached(1)).contains("old");
            });
        }

        @Test
        void commitCallbacksSeeTheNewValueAndMayInvalidate() {
            desk.title(1);
            desk.title(2);
            List<Optional<String>> seen = new ArrayList<>();

            transaction.executeWithoutResult(status -> {
                afterCommit(() -> seen.add(cached(1)));
                desk.rename(1, "new");
            });
            transaction.executeWithoutResult(status -> afterCommit(() -> titles.invalidate(2)));

            assertThat(seen).containsExactly(Optional.empty());
            assertThat(cached(2)).isEmpty();
        }

        @Test
        void tooManyInvalidationsInOneTransactionBecomeAClear() {
            desk.title(1);

            transaction.executeWithoutResult(status -> {
                LongStream.rangeClosed(100, 10_100).forEach(titles::invalidate);
                assertThat(titles.getIfPresent(1)).isEmpty();
            });

            assertThat(cached(1)).isEmpty();
        }

        private void afterCommit(Runnable action) {
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void afterCommit() {
                    action.run();
                }
            });
        }
    }

    @Nested
    class Entities {

        @Test
        void projectionsAndNativeRowsAreHitsOnAnotherNode() {
            books.findTitlesByTitle("old");
            assertThat(books.rows().get(0).get("title")).isEqualTo("old");
            books.saveAll(List.of(Book.of(1, "new"), Book.of(2, "new")));
            Books other = nodes.get(1, Books.class);

            assertThat(other.findTitlesByTitle("old"))
                    .extracting(Library.Title::getTitle)
                    .containsExactly("old", "old");
            assertThat(other.rows()).extracting(row -> row.get("title")).startsWith("old", "old");
        }

        private Author author(long id, String name) {
            Author author = new Author();
            author.id = id;
            author.name = name;
            return nodes.get(0, Authors.class).save(author);
        }

        @Test
        void aRepositoryCachesAnEntityWithItsLoadedCollectionAndItsSaveInvalidates() {
            books.findById(1L);
            long hits = nodes.stats(1, "books").redisHits.sum();

            assertThat(nodes.get(1, Books.class).findById(1L).orElseThrow())
                    .usingRecursiveComparison()
                    .isEqualTo(Book.of(1, "old"));
            assertThat(nodes.stats(1, "books").redisHits.sum()).isEqualTo(hits + 1);

            books.save(Book.of(1, "new"));
            assertThat(books.findById(1L).orElseThrow().title).isEqualTo("new");
        }

        @Test
        void editsDeepInsideACopyThatAGetWasServedAreWritten() {
            Book book = Book.of(7, "deep");
            book.author = author(7, "Di");
            books.save(book);
            desk.details(7, lazy -> Hibernate.initialize(lazy.author));
            EntityManagerFactory factory = nodes.get(0, EntityManagerFactory.class);

            Stock.Table view = new Stock.Table(null, null, new JpaTransactionManager(factory));
            view.inRequest("GET", () -> {
                Book hit = desk.details(7, lazy -> fail("It was loaded"));
                transaction.executeWithoutResult(status -> {
                    hit.topics.add("lakes");
                    hit.author.name = "Dee";
                });
            });

            Book saved = desk.details(7, lazy -> Hibernate.initialize(lazy.author));
            assertThat(saved.topics).containsExactlyInAnyOrder("rivers", "lakes");
            assertThat(saved.author)
                    .extracting(author -> ((Author) Hibernate.unproxy(author)).name)
                    .isEqualTo("Dee");
            books.deleteById(7L);
            nodes.get(0, Authors.class).deleteById(7L);
        }

        @Test
        void aLazyCollectionIsLeftUnloadedAndItsOwnerUncached() {
            books.save(Book.of(5, "lazy"));

            transaction.executeWithoutResult(
                    status -> assertThat(Hibernate.isInitialized(books.findByTitle("lazy").topics))
                            .isFalse());

            assertThat(nodes.stats(0, "books-find-by-title")
                            .uncached(Uncached.UNFIT)
                            .sum())
                    .isOne();
        }

        @Test
        void anEntityThatCannotBeCopiedIsNotSharedInMemoryEither() {
            try (App local = App.on(TestRedis.single())
                    .with(Library.class)
                    .properties("weir.defaults.cache.store=local")
                    .start()) {
                Books own = local.get(Books.class);
                own.save(Book.of(8, "shared"));

                new TransactionTemplate(local.get(PlatformTransactionManager.class))
                        .executeWithoutResult(status -> own.findByTitle("shared"));
                own.findByTitle("shared").title = "never saved";

                assertThat(own.findByTitle("shared").title).isEqualTo("shared");
            }
        }

        @Test
        void aProxyIsStoredOnlyOnceItIsLoaded() {
            Book book = Book.of(6, "proxied");
            book.author = author(1, "Ann");
            books.save(book);

            assertThat(Hibernate.isInitialized(desk.details(6, lazy -> {}).author))
                    .isFalse();
            desk.details(6, lazy -> Hibernate.initialize(lazy.author));

            Author hit = nodes.get(1, Desk.class).details(6, lazy -> {}).author;
            assertThat(hit).isExactlyInstanceOf(Author.class);
            assertThat(hit.name).isEqualTo("Ann");
        }

        @Test
        void aPageComesBackWithItsSortAndTotal() {
            author(1, "Ann");
            author(2, "Bo");
            author(3, "Cy");
            PageRequest request = PageRequest.of(0, 2, Sort.by("name").descending());
            Page<Author> loaded = books.authors(request);

            Page<Author> hit = nodes.get(1, Books.class).authors(request);

            assertThat(nodes.stats(1, "authors").redisHits.sum()).isOne();
            assertThat(hit.map(author -> author.name))
                    .isEqualTo(loaded.map(author -> author.name))
                    .containsExactly("Cy", "Bo");
            assertThat(hit.getSort()).isEqualTo(request.getSort());
            assertThat(hit.getTotalElements()).isEqualTo(3);
        }
    }
}
