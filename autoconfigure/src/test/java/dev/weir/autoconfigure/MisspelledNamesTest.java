package dev.weir.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.cache.Cached;
import dev.weir.limit.RateLimited;
import dev.weir.limit.RateLimiters;
import dev.weir.testing.App;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;

class MisspelledNamesTest {

    @EnableCaching
    static class Shop {
        @RateLimited(name = "search", rate = "1/s")
        @Cached("products")
        int search() {
            return 1;
        }

        @RateLimited(name = "sms-us", rate = "1/s")
        @Cacheable("customer-accounts")
        public int send() {
            return 1;
        }

        void later(RateLimiters limiters) {
            limiters.get("searcher").tryAcquire(null);
            limiters.get("searchs").tryAcquire(null);
        }
    }

    private final App.Builder shop =
            App.builder().with(Shop.class).properties("weir.redis.enabled=false", "weir.spring-cache.enabled=true");

    @ParameterizedTest
    @CsvSource({
        "weir.limits.serach.rate=5/s, search",
        "weir.limits.Seach.shadow=true, search",
        "weir.limits.saerch.enabled=true, search",
        "weir.limits.searcer.rate=5/s weir.limits.searcher.rate=1/s, searcher",
        "weir.caches.product.ttl=5m, products",
        "weir.caches.costumer-accounts.ttl=5m, customer-accounts"
    })
    void aNameThatIsNearlyAnotherStopsStartUp(String properties, String meant) {
        assertThatThrownBy(() -> shop.properties(properties.split(" ", -1)).start())
                .hasMessageContainingAll("nothing uses this name", "Did you mean '" + meant + "'?");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "weir.limits.searchs.rate=5/s",
                "weir.limits.sms-uk.rate=5/s",
                "weir.limits.search2.rate=5/s",
                "weir.limits.exports.rate=5/s",
                "weir.caches.product.ttl=5m weir.caches.product.enabled=true"
            })
    void aNameThatCodeMayOpenLaterDoesNot(String properties) {
        try (App app = shop.properties(properties.split(" ", -1)).start()) {
            assertThat(app.get(Shop.class).search()).isOne();
        }
    }
}
