package dev.weir.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.limit.RateLimited;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.boot.webmvc.test.autoconfigure.WebMvcTest;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.security.web.DefaultSecurityFilterChain;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.util.matcher.AnyRequestMatcher;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.web.servlet.assertj.MockMvcTester;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@WebMvcTest(properties = "weir.embedded.enabled=true")
@AutoConfigureWeir
@DirtiesContext
class AutoConfigureWeirTest {

    @SpringBootConfiguration
    @Import(Search.class)
    static class Slice {
        /** Boot 3.5's slice has Spring Security, which would ask for a login. */
        @Bean
        SecurityFilterChain open() {
            return new DefaultSecurityFilterChain(AnyRequestMatcher.INSTANCE);
        }
    }

    @RestController
    static class Search {
        @RateLimited(name = "search", rate = "1/1h", key = "caller.ip")
        @GetMapping("/search")
        String search() {
            return "found";
        }
    }

    @Test
    void aSliceLimitsOnAnEmbeddedRedis(@Autowired MockMvcTester mvc) {
        assertThat(mvc.get().uri("/search")).hasStatusOk().hasHeader("RateLimit", "\"search\";r=0;t=3600");
        assertThat(mvc.get().uri("/search")).hasStatus(429);
    }

    @Test
    void aSliceGetsEveryFeature() {
        List<String> features = ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
                .filter(name ->
                        name.matches("dev\\.weir\\..*(Weir|Redis|Limit|Web|Cache|Geo|Keyspace)AutoConfiguration"))
                .toList();

        assertThat(ImportCandidates.load(AutoConfigureWeir.class, null).getCandidates())
                .containsAll(features);
    }
}
