package dev.weir.cache;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import org.junit.jupiter.api.Test;

/** The shared tests cache Jackson 3's trees, but an application on Boot 3.5 has those of Jackson 2. */
class Jackson2Test {

    @Test
    void aJsonTreeIsAHitOnAnotherNode() {
        JsonNode tree = JsonNodeFactory.instance
                .objectNode()
                .put("id", 1L)
                .put("price", 2.5f)
                .putNull("note");
        App.Builder shop = App.on(TestRedis.single());
        try (App a = shop.start();
                App b = shop.start()) {
            a.get(Caches.class).get("trees", JsonNode.class).put(1, tree);

            assertThat(b.get(Caches.class).get("trees", JsonNode.class).getIfPresent(1))
                    .contains(tree);
        }
    }
}
