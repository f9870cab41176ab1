package dev.weir.history;

import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.springframework.transaction.TransactionDefinition.ISOLATION_READ_COMMITTED;
import static org.springframework.transaction.TransactionDefinition.ISOLATION_REPEATABLE_READ;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_REQUIRES_NEW;

import dev.weir.testing.App;
import dev.weir.testing.Front;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import reactor.core.publisher.Mono;

/** One call on one node, in a way that is chosen at random. Each id belongs to one front. */
final class Client {

    private final int node;
    private final boolean keepsCopies;
    private final History history;
    private final Random random;
    private final long id;
    private final Database database;
    private final Front front;
    private final Front.Service service;
    private final AtomicInteger loads;

    Client(int node, boolean keepsCopies, App app, History history, Random random, long id, AtomicInteger loads) {
        this.node = node;
        this.keepsCopies = keepsCopies;
        this.history = history;
        this.random = random;
        this.id = id;
        this.loads = loads;
        this.database = app.get(Database.class);
        this.front = List.of(Front.values()).get((int) id % Front.values().length);
        boolean byTables = app.context().getEnvironment().containsProperty("weir.defaults.cache.tables");
        this.service = byTables ? new NoInvalidations(front.on(app)) : front.on(app);
        Database.TABLE.set(byTables ? "Item" + id : "Item");
    }

    /** Reads through a front, and writes past it. */
    private record NoInvalidations(Front.Service reads) implements Front.Service {
        @Override
        public String row(long id, Supplier<String> load) {
            return reads.row(id, load);
        }

        @Override
        public String view(long id, Supplier<String> load) {
            return reads.view(id, load);
        }

        @Override
        public String write(long id, Supplier<String> work) {
            return work.get();
        }

        @Override
        public String writeGroup(long id, Supplier<String> work) {
            return work.get();
        }
    }

    void readAtRandom() {
        Map<String, Supplier<String>> ways = new LinkedHashMap<>();
        ways.put("a read", () -> row(database::read));
        ways.put("a read of the view", () -> view(database::read));
        ways.put(
                "a read in a snapshot",
                () -> database.transaction(template -> {
                            template.setIsolationLevel(ISOLATION_REPEATABLE_READ);
                            template.setReadOnly(random.nextBoolean());
                        })
                        .execute(status -> afterAnEarlier(database::read)));
        ways.put("a read with open-in-view", () -> database.inView(() -> afterAnEarlier(database::readEntity)));
        if (service instanceof Front.ReactiveService reactive) {
            Mono<String> cached =
                    Mono.defer(() -> reactive.row(id, database.readLater(id).doOnNext(row -> loads.incrementAndGet())));
            ways.put("a reactive read", cached::block);
            ways.put(
                    "a read in a reactive snapshot",
                    () -> database.readLater(id)
                            .delayElement(Duration.ofMillis(random.nextInt(20)))
                            .then(cached)
                            .as(database.reactiveTransaction(ISOLATION_REPEATABLE_READ)::transactional)
                            .block());
        }
        String how = anyOf(ways.keySet());
        read(how, ways.get(how));
    }

    void readBothCaches() {
        read("the last read of the view", () -> view(database::read));
        read("the last read", () -> row(database::read));
    }

    private void read(String how, Supplier<String> way) {
        long began = System.nanoTime();
        history.read(node, keepsCopies, id, way.get(), began, front + ": " + how);
    }

    private String afterAnEarlier(LongFunction<String> source) {
        Objects.requireNonNull(source.apply(id));
        dawdle();
        return random.nextBoolean() ? row(source) : view(source);
    }

    private String view(LongFunction<String> source) {
        return service.view(id, () -> row(source));
    }

    private String row(LongFunction<String> source) {
        return service.row(id, () -> {
            loads.incrementAndGet();
            return slowly(source.apply(id));
        });
    }

    void writeAtRandom() {
        Map<String, Supplier<String>> ways = new LinkedHashMap<>();
        ways.put("a write", () -> service.write(id, () -> database.revise(id)));
        ways.put("a write to the group", () -> service.writeGroup(id, () -> database.revise(id)));
        ways.put("a write around its transaction", () -> service.write(id, () -> database.inTransaction(this::revise)));
        ways.put(
                "a write in a transaction",
                () -> database.inTransaction(() -> slowly(service.write(id, this::revise))));
        ways.put(
                "a write in a new transaction",
                () -> rolledBack(() -> service.write(id, () -> inNewTransaction(this::revise))));
        ways.put(
                "a new transaction around a write",
                () -> rolledBack(() -> inNewTransaction(() -> slowly(service.write(id, this::revise)))));
        if (id < Front.values().length) {
            // Weir repeats these invalidations for a while, which would hide other faults. So only one id of each front
            // has them.
            ways.put("a commit with no reply", this::loseCommitsReply);
        }
        ways.put(
                "a rollback",
                () -> rolledBack(() -> {
                    database.spoil(id);
                    row(database::read);
                    return null;
                }));
        if (service instanceof Front.ReactiveService reactive) {
            ways.put(
                    "a reactive transaction",
                    () -> reactive.write(id, database.reviseLater(id))
                            .delayElement(Duration.ofMillis(random.nextInt(20)))
                            .as(database.reactiveTransaction(ISOLATION_READ_COMMITTED)::transactional)
                            .block());
        }
        if (service instanceof Front.WithCacheable spring) {
            ways.put(
                    "an eviction before its transaction",
                    () -> spring.evictAndWrite(id, () -> database.inTransaction(() -> slowly(revise()))));
            ways.put(
                    "a put after its transaction",
                    () -> spring.put(id, () -> slowly(database.inTransaction(this::revise))));
            ways.put(
                    "an eviction and a put",
                    () -> database.inTransaction(() -> spring.put(id, () -> slowly(service.write(id, this::revise)))));
        }
        String how = anyOf(ways.keySet());
        String revision = ways.get(how).get();
        if (revision != null) {
            history.wrote(node, id, revision, how);
        }
    }

    /** Writes in a transaction, and runs {@code lastMoment} just before its commit. */
    void writeAnd(Runnable lastMoment, String how) {
        history.wrote(
                node,
                id,
                database.inTransaction(() -> {
                    String revision = service.write(id, this::revise);
                    database.entities().flush();
                    TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                        @Override
                        public void beforeCompletion() {
                            lastMoment.run();
                        }
                    });
                    return revision;
                }),
                how);
    }

    private String loseCommitsReply() {
        AtomicReference<String> revision = new AtomicReference<>();
        Supplier<String> write = () -> revision.updateAndGet(none -> revise());
        database.source().loseNextCommitsReply();
        assertThatThrownBy(
                        random.nextBoolean()
                                ? () -> database.inTransaction(() -> service.write(id, write))
                                : () -> service.write(id, () -> database.inTransaction(write)))
                .hasRootCauseMessage("The connection was lost");
        return revision.get();
    }

    private String revise() {
        return random.nextBoolean() ? database.revise(id) : database.reviseEntity(id);
    }

    private String inNewTransaction(Supplier<String> work) {
        return database.transaction(template -> template.setPropagationBehavior(PROPAGATION_REQUIRES_NEW))
                .execute(status -> work.get());
    }

    private String rolledBack(Supplier<String> work) {
        return database.transaction(template -> {}).execute(status -> {
            status.setRollbackOnly();
            return work.get();
        });
    }

    private String slowly(String value) {
        dawdle();
        return value;
    }

    private void dawdle() {
        LockSupport.parkNanos(random.nextInt(3) == 0 ? 0 : random.nextInt(20_000_000));
    }

    private String anyOf(Set<String> names) {
        return List.copyOf(names).get(random.nextInt(names.size()));
    }
}
