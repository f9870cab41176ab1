package dev.weir.autoconfigure;

import dev.weir.autoconfigure.internal.settings.WeirEnabled;
import dev.weir.autoconfigure.internal.settings.WeirSettings;
import dev.weir.internal.caller.Callers;
import dev.weir.internal.config.Network;
import dev.weir.internal.config.Problems;
import dev.weir.limit.internal.engine.Admissions;
import dev.weir.limit.internal.registry.LimitRefresh;
import dev.weir.limit.internal.registry.LimitRegistry;
import dev.weir.protocols.internal.gateway.ReactiveRouteFilter;
import dev.weir.protocols.internal.gateway.RouteNames;
import dev.weir.protocols.internal.gateway.ServletRouteFilter;
import dev.weir.protocols.internal.graphql.GraphQlCallers;
import dev.weir.protocols.internal.graphql.GraphQlRefusals;
import dev.weir.protocols.internal.grpc.GrpcCaller;
import dev.weir.protocols.internal.grpc.GrpcInterceptor;
import dev.weir.protocols.internal.grpc.GrpcPaths;
import dev.weir.protocols.internal.stomp.StompCallers;
import dev.weir.protocols.internal.stomp.StompRefusals;
import dev.weir.web.internal.caller.TrustedProxies;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnNotWebApplication;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.annotation.Order;
import org.springframework.grpc.server.GlobalServerInterceptor;
import org.springframework.util.ClassUtils;

/** Brings limits to gRPC, GraphQL, STOMP and Spring Cloud Gateway, each where its library is on the classpath. */
@AutoConfiguration(after = WeirWebAutoConfiguration.class)
@Conditional(WeirEnabled.class)
public final class WeirProtocolsAutoConfiguration {

    private static final String REACTIVE_GATEWAY = "org.springframework.cloud.gateway.filter.GlobalFilter";
    private static final String SERVLET_GATEWAY = "org.springframework.cloud.gateway.server.mvc.common.MvcUtils";

    WeirProtocolsAutoConfiguration() {}

    /** Never lazy, so that the start-up checks see its mistakes. */
    @Bean
    @Lazy(false)
    @ConditionalOnWebApplication
    InitializingBean weirRoutesCheck(
            LimitRegistry registry,
            LimitRefresh refresh,
            WeirSettings settings,
            ConfigurableApplicationContext context) {
        boolean hasGateway = Stream.of(REACTIVE_GATEWAY, SERVLET_GATEWAY)
                .anyMatch(name -> ClassUtils.isPresent(name, context.getClassLoader()));
        Consumer<Problems> check = problems -> RouteNames.check(registry, hasGateway, context, problems);
        refresh.afterEach(check);
        return () -> check.accept(settings.problems());
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "io.grpc.ServerInterceptor")
    static class GrpcServer {

        @Bean
        @GlobalServerInterceptor
        GrpcInterceptor weirGrpcInterceptor(Callers callers, Admissions admissions, WeirSettings settings) {
            List<Network> proxies = settings.properties().http().proxyNetworks(settings.problems());
            return new GrpcInterceptor(callers, admissions, new TrustedProxies(proxies, false));
        }

        /** Never lazy, so that the start-up checks see its mistakes. */
        @Bean
        @Lazy(false)
        @ConditionalOnNotWebApplication
        @ConditionalOnBean(type = "io.grpc.BindableService")
        InitializingBean weirGrpcPathsCheck(LimitRegistry registry, WeirSettings settings) {
            return () -> GrpcPaths.check(registry, settings.problems());
        }

        /** Ahead of the servlet's, as an in-process call may run on a request's thread. */
        @Bean
        @Order(0)
        GrpcCaller.Resolver weirGrpcCallers() {
            return new GrpcCaller.Resolver();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication
    @ConditionalOnClass(name = "org.springframework.graphql.server.WebGraphQlInterceptor")
    @Import({GraphQlCallers.class, GraphQlRefusals.class})
    static class GraphQl {}

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @ConditionalOnClass(
            name = {"org.springframework.web.socket.WebSocketHandler", "org.springframework.messaging.Message"})
    @Import(StompCallers.class)
    static class Stomp {

        @Bean
        @ConditionalOnBean(name = "clientOutboundChannel")
        StompRefusals weirStompRefusals(ListableBeanFactory beans) {
            return new StompRefusals(beans);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    @ConditionalOnClass(name = REACTIVE_GATEWAY)
    @Import(ReactiveRouteFilter.class)
    static class ReactiveGateway {}

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @ConditionalOnClass(name = SERVLET_GATEWAY)
    @Import(ServletRouteFilter.class)
    static class ServletGateway {}
}
