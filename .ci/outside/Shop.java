package shop;

import dev.weir.cache.WeirCacheManager;
import dev.weir.limit.RateLimitExceededException;
import dev.weir.limit.RateLimited;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;
import org.springframework.util.Assert;

/** Supplies what the README's snippets leave out, and checks that they limit and cache. */
@SpringBootApplication
@EnableCaching
public class Shop {

    record Product(long id, String name) {}

    @Component
    static class Store {
        final AtomicInteger loads = new AtomicInteger();
        private final JdbcTemplate jdbc;

        Store(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
            jdbc.execute("create table product as select 1 id, cast('kettle' as varchar) name");
        }

        Optional<Product> findById(long id) {
            loads.incrementAndGet();
            return jdbc
                    .query(
                            "select * from product where id = ?",
                            (row, number) -> new Product(row.getLong(1), row.getString(2)),
                            id)
                    .stream()
                    .findFirst();
        }

        void save(Product product) {
            jdbc.update("update product set name = ? where id = ?", product.name(), product.id());
        }
    }

    @Component
    static class Legacy {
        @Cacheable("legacy")
        Product find(long id) {
            return new Product(id, "loaded at " + System.nanoTime());
        }
    }

    @Component
    static class Editor {
        @Autowired
        Products products;

        @RateLimited(rate = "5/1h", key = "#product.id")
        void save(Product product) {
            products.save(product);
        }
    }

    public static void main(String[] args) throws IOException {
        try (ConfigurableApplicationContext app = SpringApplication.run(
                Shop.class,
                "--weir.embedded.enabled=true",
                "--weir.redis.timeout=10s",
                "--server.address=127.0.0.1",
                "--server.port=0")) {
            Products products = app.getBean(Products.class);
            products.find(1);
            products.find(1);
            Assert.state(app.getBean(Store.class).loads.get() == 1, "The second read was no cache hit");

            Legacy legacy = app.getBean(Legacy.class);
            Assert.state(app.getBean(CacheManager.class) instanceof WeirCacheManager, "Weir is not the CacheManager");
            Assert.state(legacy.find(1).equals(legacy.find(1)), "The second @Cacheable read was no cache hit");

            int saves = savesUntilRefused(app.getBean(Editor.class));
            Assert.state(products.find(1).orElseThrow().name().equals("edit " + saves), "The read was stale");

            String port = app.getEnvironment().getProperty("local.server.port");
            System.out.println("Boot " + SpringBootVersion.getVersion() + ": a cache hit, a refusal after " + saves
                    + " saves" + (port == null ? "" : ", a 429 after " + readsUntilRefused(port) + " requests"));
        }
    }

    private static int savesUntilRefused(Editor editor) {
        for (int saves = 0; saves < 100; saves++) {
            try {
                editor.save(new Product(1, "edit " + (saves + 1)));
            } catch (RateLimitExceededException refused) {
                Assert.state(saves > 0 && !refused.decision().degraded(), "Redis did not decide");
                return saves;
            }
        }
        throw new IllegalStateException("No save was refused");
    }

    private static int readsUntilRefused(String port) throws IOException {
        for (int reads = 0; reads < 100; reads++) {
            HttpURLConnection request = (HttpURLConnection) URI.create("http://127.0.0.1:" + port + "/products/1")
                    .toURL()
                    .openConnection();
            if (request.getResponseCode() != 200) {
                Assert.state(request.getResponseCode() == 429, "Status " + request.getResponseCode());
                Assert.state(reads == 5, "The YAML did not win over the annotation");
                return reads;
            }
        }
        throw new IllegalStateException("No request was refused");
    }
}
