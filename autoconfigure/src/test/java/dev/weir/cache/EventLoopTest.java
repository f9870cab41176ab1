package dev.weir.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import io.netty.channel.DefaultEventLoop;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.scheduler.NonBlocking;

/** A blocking call on an event loop, while a load of its entry needs that very thread to finish. */
@Tag("redis")
@ParameterizedClass
@ValueSource(strings = {"Reactor", "Netty"})
class EventLoopTest {

    static class Quotes {
        @Cached(name = "quotes", key = "#id")
        public CompletableFuture<String> async(String id, Supplier<CompletableFuture<String>> load) {
            return load.get();
        }

        @Cached(name = "quotes", key = "#id")
        public String blocking(String id, Supplier<String> load) {
            return load.get();
        }
    }

    private static final class ReactorThread extends Thread implements NonBlocking {
        ReactorThread(Runnable task) {
            super(task);
            setDaemon(true);
        }
    }

    private static Nodes nodes;

    private final Quotes here = nodes.get(0, Quotes.class);
    private final String kind;
    private final ExecutorService loop;

    EventLoopTest(String kind) {
        this.kind = kind;
        this.loop =
                kind.equals("Netty") ? new DefaultEventLoop() : Executors.newSingleThreadExecutor(ReactorThread::new);
    }

    @BeforeAll
    static void start() {
        nodes = new Nodes(
                App.on(TestRedis.single()).with(Quotes.class).properties("weir.defaults.cache.load-wait=10m"), 2);
    }

    @AfterAll
    static void stop() {
        nodes.close();
    }

    @AfterEach
    void stopLoop() {
        loop.shutdown();
    }

    /** Makes the call on the loop, with the end of a load of the entry queued behind it. */
    private List<String> callAheadOfALoad(int loadingNode, String id, Supplier<String> call) throws Exception {
        CountDownLatch loading = new CountDownLatch(1);
        CompletableFuture<String> row = new CompletableFuture<>();
        CompletableFuture<String> leader = nodes.get(loadingNode, Quotes.class).async(id, () -> {
            loading.countDown();
            return row;
        });
        Gate.await(loading);

        CompletableFuture<String> blocking = CompletableFuture.supplyAsync(call, loop);
        loop.execute(() -> row.complete("leader's"));
        return List.of(blocking.get(10, TimeUnit.SECONDS), leader.join());
    }

    @ParameterizedTest(name = "the load is on node {0}")
    @ValueSource(ints = {0, 1})
    void aBlockingMethodLoadsForItself(int loadingNode) throws Exception {
        String id = kind + loadingNode;

        assertThat(callAheadOfALoad(loadingNode, id, () -> here.blocking(id, () -> "own")))
                .containsExactly("own", "leader's");
    }

    @Test
    void theInjectedCacheLoadsForItself() throws Exception {
        Cache<String> quotes = nodes.get(0, Caches.class).get("quotes", String.class);

        assertThat(callAheadOfALoad(0, kind, () -> quotes.get(kind, () -> "own")))
                .containsExactly("own", "leader's");
    }

    @Test
    void othersStillWaitForALoadOnTheLoop() {
        String id = kind + " leads";
        Gate load = new Gate();
        Supplier<String> slow = () -> {
            load.pass();
            return "loop's";
        };
        CompletableFuture<String> leader = CompletableFuture.supplyAsync(() -> here.blocking(id, slow), loop);
        load.awaitArrival();
        Callers<String> waiters = Callers.start(
                        2, node -> nodes.get(node, Quotes.class).blocking(id, () -> "own"))
                .blocked();

        load.open();

        assertThat(waiters.results()).containsOnly(leader.join());
    }
}
