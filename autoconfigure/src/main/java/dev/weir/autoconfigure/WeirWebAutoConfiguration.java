package dev.weir.autoconfigure;

import dev.weir.autoconfigure.internal.settings.WeirEnabled;
import dev.weir.autoconfigure.internal.settings.WeirSettings;
import dev.weir.internal.caller.Callers;
import dev.weir.limit.internal.admission.CallServices;
import dev.weir.limit.internal.admission.CallerLimits;
import dev.weir.limit.internal.model.LimitClock;
import dev.weir.web.internal.ApplicationHandlers;
import dev.weir.web.internal.Checkpoint;
import dev.weir.web.internal.ForwardedHeaders;
import dev.weir.web.internal.HttpSettings;
import dev.weir.web.internal.HttpSupport;
import dev.weir.web.internal.PathRules;
import dev.weir.web.internal.reactive.ReactiveCors;
import dev.weir.web.internal.reactive.ReactiveLimitFilter;
import dev.weir.web.internal.reactive.ReactiveRefusalAdapter;
import dev.weir.web.internal.reactive.ReactiveRefusalAdvice;
import dev.weir.web.internal.servlet.EmitterHandlers;
import dev.weir.web.internal.servlet.EmitterItems;
import dev.weir.web.internal.servlet.ErrorPageFilter;
import dev.weir.web.internal.servlet.ServletCallers;
import dev.weir.web.internal.servlet.ServletCors;
import dev.weir.web.internal.servlet.ServletLimitFilter;
import dev.weir.web.internal.servlet.ServletLimitFilter.ServletRefusals;
import dev.weir.web.internal.servlet.ServletRefusalResolver;
import dev.weir.web.internal.servlet.ServletWebSockets;
import dev.weir.web.internal.servlet.SuspendingHandlers;
import jakarta.servlet.DispatcherType;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.reactive.DispatcherHandler;
import org.springframework.web.servlet.DispatcherServlet;
import org.springframework.web.servlet.handler.HandlerExceptionResolverComposite;

/** Brings limits to Spring MVC or WebFlux: {@code caller}, headers, refusals and path rules. */
@AutoConfiguration(after = WeirLimitAutoConfiguration.class)
@Conditional(WeirEnabled.class)
@ConditionalOnWebApplication
@Import({PathRulesConfiguration.class, ForwardedHeaders.class})
public final class WeirWebAutoConfiguration {

    WeirWebAutoConfiguration() {}

    /** Never lazy, so that the start-up checks see its mistakes. */
    @Bean
    @Lazy(false)
    HttpSupport weirHttpSupport(
            WeirSettings settings,
            LimitClock clock,
            CallServices services,
            CallerLimits limits,
            PathRules rules,
            Callers callers,
            ForwardedHeaders forwarded) {
        HttpSettings http = settings.properties().http();
        return new HttpSupport(
                http.headerStyles(settings.problems()),
                forwarded.proxies(http.proxyNetworks(settings.problems())),
                callers,
                clock,
                services,
                limits,
                rules);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @Import(ServletCallers.class)
    static class Servlet {

        private static final int SECURITY_ORDER = -100;

        @Bean
        ServletLimitFilter weirFilterBeforeSecurity(HttpSupport http, ApplicationContext context) {
            return filter(Checkpoint.BEFORE_SECURITY, http, context);
        }

        @Bean
        ServletLimitFilter weirFilterAfterSecurity(HttpSupport http, ApplicationContext context) {
            return filter(Checkpoint.AFTER_SECURITY, http, context);
        }

        @Bean
        FilterRegistrationBean<ErrorPageFilter> weirErrorPageFilter(HttpSupport http, Environment environment) {
            FilterRegistrationBean<ErrorPageFilter> registration =
                    new FilterRegistrationBean<>(new ErrorPageFilter(http));
            registration.setDispatcherTypes(DispatcherType.ERROR);
            registration.setOrder(securityOrder(environment) - 1);
            return registration;
        }

        private static ServletLimitFilter filter(Checkpoint stage, HttpSupport http, ApplicationContext context) {
            ServletRefusals refusals = context.getBeanProvider(ServletRefusals.class)
                    .getIfAvailable(() -> (request, response, refusal) -> false);
            return new ServletLimitFilter(
                    stage, http, new ServletCors(context), refusals, securityOrder(context.getEnvironment()));
        }

        private static int securityOrder(Environment environment) {
            return environment.getProperty("spring.security.filter.order", Integer.class, SECURITY_ORDER);
        }

        @Configuration(proxyBeanMethods = false)
        @ConditionalOnClass(DispatcherServlet.class)
        static class Mvc {

            @Bean
            ServletRefusalResolver weirRefusalResolver(HttpSupport http, ApplicationContext context) {
                return new ServletRefusalResolver(
                        http,
                        new ApplicationHandlers(context),
                        context.getBeanProvider(HandlerExceptionResolverComposite.class));
            }

            @Bean
            @ConditionalOnClass(name = "kotlinx.coroutines.reactor.MonoKt")
            static EmitterHandlers weirSuspendingHandlers(ObjectProvider<Callers> callers) {
                return new EmitterHandlers((usual, adapter) ->
                        new SuspendingHandlers(usual, () -> callers.getObject().current()));
            }

            @Bean
            static EmitterHandlers weirEmitterItems(ListableBeanFactory beans) {
                return new EmitterHandlers((usual, adapter) -> new EmitterItems(usual, adapter, beans));
            }

            @Configuration(proxyBeanMethods = false)
            @ConditionalOnClass(name = "org.springframework.web.socket.WebSocketHandler")
            static class WebSockets {

                @Bean
                static ServletWebSockets weirWebSockets(ObjectProvider<HttpSupport> http) {
                    return new ServletWebSockets(SingletonSupplier.of(http::getObject));
                }
            }
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    @ConditionalOnClass(DispatcherHandler.class)
    @Import({ReactiveRefusalAdapter.class, ReactiveRefusalAdvice.class})
    static class Reactive {

        @Bean
        ReactiveLimitFilter weirFilterBeforeSecurity(HttpSupport http, ApplicationContext context) {
            return filter(Checkpoint.BEFORE_SECURITY, http, context);
        }

        @Bean
        ReactiveLimitFilter weirFilterAfterSecurity(HttpSupport http, ApplicationContext context) {
            return filter(Checkpoint.AFTER_SECURITY, http, context);
        }

        private static ReactiveLimitFilter filter(Checkpoint stage, HttpSupport http, ApplicationContext context) {
            return new ReactiveLimitFilter(
                    stage, http, new ReactiveCors(context), context.getBean(ReactiveRefusalAdapter.class));
        }
    }
}
