package dev.weir.benchmarks;

import static dev.weir.benchmarks.Workload.check;
import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.weir.benchmarks.Work.Limiting;
import dev.weir.benchmarks.Work.Serving;
import dev.weir.limit.RateLimited;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.function.IntPredicate;
import org.springframework.boot.Banner;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** Sends requests to Spring MVC on Tomcat, one after another on one connection. The client is a bare socket, to add little. */
final class Requests implements Workload {

    private final Library library;
    private final int keys;
    private final ConfigurableApplicationContext context;
    private final Socket socket;
    private final BufferedReader replies;
    private long loadsBefore;
    private long withLimitHeader;

    Requests(Library library, Serving work, int redisPort) {
        this.library = library;
        this.keys = work.keys();
        this.context = start(library, work, redisPort);
        try {
            socket = new Socket(
                    InetAddress.getLoopbackAddress(),
                    context.getEnvironment().getRequiredProperty("local.server.port", int.class));
            socket.setTcpNoDelay(true);
            replies = new BufferedReader(new InputStreamReader(socket.getInputStream(), US_ASCII));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static ConfigurableApplicationContext start(Library library, Serving work, int redisPort) {
        boolean peers = library == Library.BUCKET4J_AND_SPRING;
        SpringApplicationBuilder app = new SpringApplicationBuilder(WeirApp.AutoConfigured.class)
                .bannerMode(Banner.Mode.OFF)
                .sources(hasWeirLimit(library) ? LimitedShop.class : Shop.class)
                .initializers((GenericApplicationContext beans) -> {
                    if (peers) {
                        Limiting limit = Limiting.open(work.keys());
                        Workload buckets = PeerLimits.open(Library.BUCKET4J, limit, redisPort, PeerLimits.KEY_PREFIX);
                        ConfigurableApplicationContext caches = PeerCaches.start(Library.SPRING_REDIS, redisPort);
                        beans.registerBean(IntPredicate.class, () -> buckets::call);
                        beans.registerBean(Store.class, () -> caches.getBean(Store.class));
                    } else {
                        beans.registerBean(IntPredicate.class, () -> id -> true);
                        Class<? extends Store> store =
                                hasWeirCache(library) ? WeirCache.WeirStore.class : Uncached.class;
                        beans.registerBean(store);
                    }
                });
        return app.run(
                "--spring.data.redis.url=redis://" + PlainRedis.HOST + ":" + redisPort,
                "--weir.enabled=" + (hasWeirLimit(library) || hasWeirCache(library)),
                "--server.address=" + PlainRedis.HOST,
                "--server.port=0",
                "--server.tomcat.max-keep-alive-requests=-1");
    }

    private static boolean hasWeirLimit(Library library) {
        return library == Library.WEIR || library == Library.WEIR_LIMIT;
    }

    private static boolean hasWeirCache(Library library) {
        return library == Library.WEIR || library == Library.WEIR_CACHE;
    }

    @Override
    public synchronized boolean call(int id) {
        try {
            socket.getOutputStream()
                    .write(("GET /products/" + id + " HTTP/1.1\r\nHost: localhost\r\n\r\n").getBytes(US_ASCII));
            boolean ok = replies.readLine().startsWith("HTTP/1.1 200");
            for (String header = replies.readLine(); !header.isEmpty(); header = replies.readLine()) {
                withLimitHeader += header.startsWith("RateLimit:") ? 1 : 0;
            }
            return replies.readLine().startsWith(id + " ") && ok;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public boolean prepare(int key) {
        return call(key % keys);
    }

    @Override
    public synchronized void begin() {
        loadsBefore = context.getBean(Store.class).loads();
        withLimitHeader = 0;
    }

    @Override
    public synchronized void verify(Window window) {
        long loads = context.getBean(Store.class).loads() - loadsBefore;
        boolean cached = library != Library.TOMCAT && library != Library.WEIR_LIMIT;
        check(loads == (cached ? 0 : window.calls()), loads + " of " + window.calls() + " requests ran the method");
        check(
                withLimitHeader == (hasWeirLimit(library) ? window.calls() : 0),
                withLimitHeader + " of " + window.calls() + " replies had a RateLimit header");
    }

    @Override
    public void close() {
        context.close();
    }

    static class Uncached extends Store {}

    @RestController
    static class Shop {

        private final Store store;
        private final IntPredicate peersLimit;

        Shop(Store store, IntPredicate peersLimit) {
            this.store = store;
            this.peersLimit = peersLimit;
        }

        /** Answers with one line. */
        @GetMapping("/products/{id}")
        public String product(@PathVariable int id) {
            check(peersLimit.test(id), "refused");
            Store.Product product = store.immutable(id);
            return product.id() + " " + product.description() + "\n";
        }
    }

    static class LimitedShop extends Shop {

        LimitedShop(Store store, IntPredicate peersLimit) {
            super(store, peersLimit);
        }

        @Override
        @RateLimited(name = "open", rate = "1/10s", capacity = "30000000", key = "#id")
        public String product(int id) {
            return super.product(id);
        }
    }
}
