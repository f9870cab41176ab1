package dev.weir.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.actuate.Operator;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.util.UUID;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.springframework.cache.annotation.Cacheable;
import tools.jackson.databind.JsonNode;

/** An operator's node need not have met a tenant whose cache the application's own manager gives. */
class TenantsAtTheEndpointTest {

    static class Items {
        @Cacheable("items")
        public String find(String id) {
            return UUID.randomUUID().toString();
        }
    }

    @Test
    void aLookupAndAnInvalidationReachATenantThatOnlyAnotherNodeHasServed() {
        App.Builder nodes =
                Tenants.in(App.on(TestRedis.single())).with(Items.class).properties(Operator.EXPOSED);
        try (App looking = nodes.start();
                App clearing = nodes.start();
                App serving = nodes.start()) {
            Supplier<String> read =
                    () -> Tenants.as("acme", () -> serving.get(Items.class).find("kettle"));
            String cached = read.get();

            JsonNode found =
                    new Operator(looking).cache("items", "kettle", null).at("/peek/entries");
            assertThat(found).hasSize(1);
            assertThat(found.at("/0/home").asString()).contains("acme");
            assertThat(found.at("/0/node").isMissingNode()).as("found in Redis").isTrue();

            new Operator(clearing).remove("ann", "caches", "items", "kettle", null);
            TestRedis.until(() -> !read.get().equals(cached));
        }
    }
}
