package dev.weir.protocols;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.limit.RateLimitExceededException;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.web.service.annotation.GetExchange;
import org.springframework.web.service.registry.HttpServiceGroup.ClientType;
import org.springframework.web.service.registry.ImportHttpServices;
import reactor.core.publisher.Mono;

/** Only Boot 4 has these groups. */
class HttpServiceGroupsTest {

    interface Blocking {

        @GetExchange("/1")
        String get();
    }

    interface Reactive {

        @GetExchange("/2")
        Mono<String> get();
    }

    @ImportHttpServices(group = "rest", types = Blocking.class)
    @ImportHttpServices(group = "web", types = Reactive.class, clientType = ClientType.WEB_CLIENT)
    static class Groups {}

    @Test
    void theClientsOfAGroupAreLimited() {
        try (Backend vendor = new Backend();
                Service service = new Service(WebApplicationType.NONE, Set.of(), Groups.class)
                        .with(
                                "spring.http.serviceclient.rest.base-url=" + vendor.origin(),
                                "spring.http.serviceclient.web.base-url=" + vendor.origin(),
                                "weir.limits.vendor.rate=2/s",
                                "weir.limits.vendor.urls=" + vendor.origin())
                        .start(1)) {
            assertThat(service.bean(0, Blocking.class).get()).isEqualTo("ok");
            assertThat(service.bean(0, Reactive.class).get().block()).isEqualTo("ok");

            assertThatThrownBy(service.bean(0, Blocking.class)::get).isInstanceOf(RateLimitExceededException.class);
            assertThatThrownBy(service.bean(0, Reactive.class).get()::block)
                    .isInstanceOf(RateLimitExceededException.class);
        }
    }
}
