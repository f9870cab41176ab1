package dev.weir.autoconfigure.internal.boot;

import dev.weir.protocols.internal.client.LimitExchangeFilter;
import dev.weir.protocols.internal.client.LimitInterceptor;
import dev.weir.protocols.internal.client.OutgoingLimits;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.web.client.support.RestClientHttpServiceGroupConfigurer;
import org.springframework.web.reactive.function.client.support.WebClientHttpServiceGroupConfigurer;

/** Applies {@code urls} to the interface clients of {@code @ImportHttpServices}, whose builders are no beans. */
@Configuration(proxyBeanMethods = false)
public class HttpServiceGroups {

    @Bean
    RestClientHttpServiceGroupConfigurer weirRestClientGroups(BeanFactory beans) {
        return groups -> {
            if (OutgoingLimits.areSetIn(beans)) {
                groups.forEachClient((group, builder) -> new LimitInterceptor(OutgoingLimits.in(beans)).addTo(builder));
            }
        };
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.web.reactive.function.client.WebClient")
    static class WebClients {

        @Bean
        WebClientHttpServiceGroupConfigurer weirWebClientGroups(BeanFactory beans) {
            return groups -> {
                if (OutgoingLimits.areSetIn(beans)) {
                    groups.forEachClient(
                            (group, builder) -> new LimitExchangeFilter(OutgoingLimits.in(beans)).addTo(builder));
                }
            };
        }
    }
}
