package dev.weir.autoconfigure;

import dev.weir.internal.aop.Caller;
import dev.weir.internal.expression.Expressions;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.limit.internal.engine.Admissions;
import dev.weir.limit.internal.registry.LimitRegistry;
import dev.weir.web.internal.ApplicationHandlers;
import dev.weir.web.internal.PathRules;
import dev.weir.web.internal.ReactiveLimitFilter;
import dev.weir.web.internal.ReactiveRefusalAdapter;
import dev.weir.web.internal.ReactiveRefusalAdvice;
import dev.weir.web.internal.ServletCaller;
import dev.weir.web.internal.ServletLimitFilter;
import dev.weir.web.internal.ServletLimitFilter.ServletRefusals;
import dev.weir.web.internal.ServletRefusalResolver;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;
import org.springframework.web.reactive.DispatcherHandler;
import org.springframework.web.servlet.DispatcherServlet;
import org.springframework.web.servlet.handler.HandlerExceptionResolverComposite;

/** Brings limits to Spring MVC or WebFlux: {@code caller}, headers, refusals and path rules. */
@AutoConfiguration(after = WeirLimitAutoConfiguration.class)
@Conditional(WeirEnabled.class)
@ConditionalOnWebApplication
public final class WeirWebAutoConfiguration {

    private static final int SECURITY_ORDER = -100;

    WeirWebAutoConfiguration() {}

    /** Never lazy, so that the start-up checks see its mistakes. */
    @Bean
    @Lazy(false)
    PathRules weirPaths(LimitRegistry registry, Expressions expressions, KeyEncoder keys, WeirSettings settings) {
        return PathRules.of(registry, expressions, keys, settings.problems());
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    static class Servlet {

        @Bean
        Caller.Source weirCallerSource() {
            return ServletCaller::current;
        }

        @Bean
        ServletLimitFilter weirFilterBeforeSecurity(
                PathRules paths,
                Admissions admissions,
                ObjectProvider<ServletRefusals> refusals,
                Environment environment) {
            return new ServletLimitFilter(
                    paths.afterSecurity(false), admissions, orNone(refusals), securityOrder(environment) - 1);
        }

        @Bean
        ServletLimitFilter weirFilterAfterSecurity(
                PathRules paths,
                Admissions admissions,
                ObjectProvider<ServletRefusals> refusals,
                Environment environment) {
            return new ServletLimitFilter(
                    paths.afterSecurity(true), admissions, orNone(refusals), securityOrder(environment) + 1);
        }

        private static ServletRefusals orNone(ObjectProvider<ServletRefusals> refusals) {
            return refusals.getIfAvailable(() -> (request, response, refusal) -> false);
        }

        private static int securityOrder(Environment environment) {
            return environment.getProperty("spring.security.filter.order", Integer.class, SECURITY_ORDER);
        }

        @Configuration(proxyBeanMethods = false)
        @ConditionalOnClass(DispatcherServlet.class)
        static class Mvc {

            @Bean
            ServletRefusalResolver weirRefusalResolver(ApplicationContext context) {
                return new ServletRefusalResolver(
                        new ApplicationHandlers(context),
                        context.getBeanProvider(HandlerExceptionResolverComposite.class));
            }
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    @ConditionalOnClass(DispatcherHandler.class)
    static class Reactive {

        @Bean
        ReactiveLimitFilter weirFilterBeforeSecurity(
                PathRules paths, Admissions admissions, ReactiveRefusalAdapter refusals) {
            return new ReactiveLimitFilter(
                    paths.afterSecurity(false), admissions, refusals, () -> false, SECURITY_ORDER - 1);
        }

        @Bean
        ReactiveLimitFilter weirFilterAfterSecurity(
                PathRules paths, Admissions admissions, ReactiveRefusalAdapter refusals, Expressions expressions) {
            return new ReactiveLimitFilter(
                    paths.afterSecurity(true), admissions, refusals, expressions::isCallerNameUsed, SECURITY_ORDER + 1);
        }

        @Bean
        ReactiveRefusalAdapter weirRefusalAdapter(ApplicationContext context) {
            return new ReactiveRefusalAdapter(context);
        }

        @Bean
        ReactiveRefusalAdvice weirRefusalAdvice(ApplicationContext context) {
            return new ReactiveRefusalAdvice(context, new ApplicationHandlers(context));
        }
    }
}
