package dev.weir.web;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.limit.RateLimited;
import dev.weir.limit.RateLimiter;
import dev.weir.limit.RateLimiters;
import dev.weir.manual.Section;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Runs the manual's warning that refusals use up a paid quota, and its remedy, with the settings on the page. */
class QuotaExampleTest {

    @RestController
    static class Api {
        @RateLimited(rate = "10/s")
        @GetMapping("/api/search")
        String search() {
            return "ok";
        }
    }

    @ParameterizedTest(name = "with final-cost: {0}")
    @CsvSource({"false, 9987", "true, 9990"})
    void refusalsByAMethodAreFreeOnlyWithTheFinalCost(boolean refunds, long left) {
        String[] settings = Stream.of(Section.at("http.md#when-a-request-meets-several-limits")
                        .settings())
                .filter(setting -> refunds || !setting.contains("final-cost"))
                .toArray(String[]::new);
        try (WebServer server = new WebServer(WebServer.builder(WebApplicationType.SERVLET, Api.class)
                .properties(settings)
                .run())) {
            assertThat(Stream.generate(
                                    () -> server.get("/api/search", "Authorization", WebServer.basic("ann", "secret")))
                            .limit(13))
                    .filteredOn(reply -> reply.statusCode() == 429)
                    .hasSize(3);

            RateLimiter quota = server.context().getBean(RateLimiters.class).get("quota");
            until(() -> quota.peek("ann").remaining() == left);
        }
    }
}
