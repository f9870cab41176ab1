package dev.weir.web;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.limit.RateLimited;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.util.List;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;

class RequestRuleMistakesTest {

    static class Wrong {

        @RateLimited(name = "plain", rate = "1/s", itemCost = "#item")
        List<Integer> plain() {
            return List.of();
        }

        @RateLimited(name = "both", rate = "1/s", itemCost = "#item", finalCost = "1")
        Flux<Integer> both() {
            return Flux.empty();
        }

        @RateLimited(name = "part", rate = "1/s", itemCost = "#item.tokens + #result")
        Flux<String> part() {
            return Flux.empty();
        }
    }

    @Test
    void eachMistakeInARuleOrAnItemCostIsNamedAtStartUp() {
        App.Builder app = App.on(TestRedis.single())
                .with(Wrong.class)
                .properties(
                        "weir.defaults.limit.rate=1/s",
                        "weir.limits.a.urls=api.vendor.example/**",
                        "weir.limits.b.urls=https://api.vendor.example/v1?key=1",
                        "weir.limits.c.urls=https://api.vendor.example",
                        "weir.limits.c.paths=/**",
                        "weir.limits.d.urls=https://api.vendor.example",
                        "weir.limits.d.outbound=false",
                        "weir.limits.plain.urls=https://api.vendor.example",
                        "weir.limits.e.routes=orders",
                        "weir.limits.e.stage=before-security",
                        "weir.limits.f.paths=/login",
                        "weir.limits.f.key=@environment.getProperty('tenant')");

        assertThatThrownBy(app::start)
                .hasMessageContainingAll(
                        "weir.limits.a.urls: 'api.vendor.example/**' is not a URL pattern",
                        "weir.limits.b.urls: 'https://api.vendor.example/v1?key=1' is not a URL pattern",
                        "weir.limits.c: urls are for outgoing requests",
                        "a limit with urls is always outbound",
                        "weir.limits.e: routes and urls are always checked after Spring Security",
                        "weir.limits.f: calls other code",
                        "could count the method's calls or the requests",
                        "itemCost needs a method that gives a stream",
                        "itemCost and finalCost both replace the cost",
                        "String has no public getter or field",
                        "uses #result, which is not known");
    }
}
