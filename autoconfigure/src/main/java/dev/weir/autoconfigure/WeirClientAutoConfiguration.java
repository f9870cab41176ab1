package dev.weir.autoconfigure;

import dev.weir.autoconfigure.internal.boot.HttpServiceGroups;
import dev.weir.autoconfigure.internal.settings.WeirEnabled;
import dev.weir.protocols.internal.client.ClientBeans;
import dev.weir.protocols.internal.client.LimitExchangeFilter;
import dev.weir.protocols.internal.client.LimitInterceptor;
import dev.weir.protocols.internal.client.OutgoingLimits;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.restclient.RestTemplateCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;
import org.springframework.web.reactive.function.client.WebClient;

/**
 * Applies {@code urls} to the application's HTTP clients. A client finds its limits on first use, as it may be made
 * before them.
 */
@AutoConfiguration(after = WeirLimitAutoConfiguration.class)
@Conditional(WeirEnabled.class)
@ConditionalOnClass(name = "org.springframework.web.client.RestClient")
@Import({PathRulesConfiguration.class, OutgoingLimits.class, HttpServiceGroups.class})
public final class WeirClientAutoConfiguration {

    WeirClientAutoConfiguration() {}

    @Bean
    static ClientBeans<RestClient, RestClient.Builder> weirRestClients(BeanFactory beans) {
        LimitInterceptor interceptor = new LimitInterceptor(OutgoingLimits.in(beans));
        return new ClientBeans<>(
                RestClient.class,
                RestClient.Builder.class,
                client -> interceptor.addTo(client.mutate()).build(),
                interceptor::addTo,
                () -> OutgoingLimits.areSetIn(beans));
    }

    @Bean
    @SuppressWarnings({"deprecation", "removal"}) // Applications still use RestTemplate.
    static BeanPostProcessor weirRestTemplateBeans(BeanFactory beans) {
        return new BeanPostProcessor() {
            @Override
            public Object postProcessAfterInitialization(Object bean, String name) {
                if (bean instanceof RestTemplate template && OutgoingLimits.areSetIn(beans)) {
                    new LimitInterceptor(OutgoingLimits.in(beans)).addTo(template);
                }
                return bean;
            }
        };
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.web.reactive.function.client.WebClient")
    static class WebClients {

        @Bean
        static ClientBeans<WebClient, WebClient.Builder> weirWebClients(BeanFactory beans) {
            LimitExchangeFilter filter = new LimitExchangeFilter(OutgoingLimits.in(beans));
            return new ClientBeans<>(
                    WebClient.class,
                    WebClient.Builder.class,
                    client -> filter.addTo(client.mutate()).build(),
                    filter::addTo,
                    () -> OutgoingLimits.areSetIn(beans));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.boot.restclient.RestTemplateCustomizer")
    @SuppressWarnings({"deprecation", "removal"}) // Applications still use RestTemplate.
    static class RestTemplates {

        @Bean
        RestTemplateCustomizer weirRestTemplates(BeanFactory beans) {
            return template -> {
                if (OutgoingLimits.areSetIn(beans)) {
                    new LimitInterceptor(OutgoingLimits.in(beans)).addTo(template);
                }
            };
        }
    }
}
