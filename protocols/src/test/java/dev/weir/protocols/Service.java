package dev.weir.protocols;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.limit.Decision;
import dev.weir.limit.MovingClock;
import dev.weir.limit.RateLimiter;
import dev.weir.limit.RateLimiters;
import dev.weir.manual.Section;
import dev.weir.testing.TestRedis;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.springframework.beans.factory.config.RuntimeBeanReference;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.http.HttpHeaders;
import org.springframework.http.client.ReactorResourceFactory;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.provisioning.InMemoryUserDetailsManager;
import org.springframework.util.ClassUtils;
import org.springframework.web.reactive.config.WebFluxConfigurer;
import org.springframework.web.reactive.socket.server.WebSocketService;
import org.springframework.web.reactive.socket.server.support.HandshakeWebSocketService;
import org.springframework.web.reactive.socket.server.upgrade.ReactorNettyRequestUpgradeStrategy;

/** Two nodes of a whole Boot application on loopback, with one Redis and a clock that stands still. */
final class Service implements AutoCloseable {

    static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    /** The classpath has all of these at once, and each application takes only those that it asks for. */
    enum Library {
        GRPC(".*\\.grpc\\..*"),
        GRAPHQL(".*\\.graphql\\..*"),
        SECURITY(".*\\.security\\..*"),
        ACTUATOR(".*\\.boot\\.(actuate|health|micrometer)\\..*|.*Observation.*"),
        CLOUD(".*\\.cloud\\.(?!gateway).*"),
        REACTIVE_GATEWAY(".*\\.cloud\\.gateway\\.(?!server\\.mvc).*"),
        SERVLET_GATEWAY(".*\\.cloud\\.gateway\\.server\\.mvc\\..*");

        final String autoConfigurations;

        Library(String autoConfigurations) {
            this.autoConfigurations = autoConfigurations;
        }
    }

    @EnableAutoConfiguration
    static class Base {

        @Bean
        UserDetailsService users() {
            return new InMemoryUserDetailsManager(Stream.of("ann", "bob", "cat", "dan")
                    .map(name -> User.withUsername(name)
                            .password("{noop}secret")
                            .roles(name.toUpperCase(Locale.ROOT))
                            .build())
                    .toList());
        }
    }

    final MovingClock clock = new MovingClock();
    private final List<ConfigurableApplicationContext> nodes = new ArrayList<>();
    private final List<String> properties =
            new ArrayList<>(List.of(TestRedis.single().properties()));
    private final WebApplicationType type;
    private final Class<?>[] components;

    Service(WebApplicationType type, Set<Library> libraries, Class<?>... components) {
        this.type = type;
        this.components = components;
        // Boot prefers Tomcat to Netty, and Gateway on WebFlux objects to Spring MVC's jar.
        String unused = Stream.concat(
                        Stream.of(".*GatewayClassPathWarning.*", ".*TomcatReactive.*", ".*ManagementWebSecurity.*"),
                        Stream.of(Library.values())
                                .filter(library -> !libraries.contains(library))
                                .map(library -> library.autoConfigurations))
                .collect(Collectors.joining("|"));
        with(
                "spring.autoconfigure.exclude="
                        + ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
                                .filter(name -> name.matches(unused) && !name.startsWith("dev.weir"))
                                .collect(Collectors.joining(",")),
                "server.address=127.0.0.1",
                "server.port=0",
                "server.shutdown=immediate",
                "spring.reactor.netty.shutdown-quiet-period=0s",
                "spring.data.redis.repositories.enabled=false",
                "spring.cloud.compatibility-verifier.enabled=false",
                "weir.redis.timeout=20s",
                "weir.key-prefix=p" + UUID.randomUUID());
    }

    Service with(String... more) {
        properties.addAll(List.of(more));
        return this;
    }

    /** Adds the settings that a section of the manual shows. */
    Service withRecipe(String anchor) {
        return with(Section.at("protocols.md#" + anchor).settings());
    }

    Service start() {
        return start(2);
    }

    Service start(int count) {
        for (int i = 0; i < count; i++) {
            nodes.add(new SpringApplicationBuilder(Base.class)
                    .sources(components)
                    .web(type)
                    .bannerMode(Banner.Mode.OFF)
                    .initializers(this::prepare)
                    .properties(properties.toArray(String[]::new))
                    .run());
        }
        return this;
    }

    private void prepare(ConfigurableApplicationContext context) {
        // Reactor's shared threads may still carry the class loader of a Tomcat that an earlier test stopped.
        context.setClassLoader(Service.class.getClassLoader());
        context.getBeanFactory().registerSingleton("weirClock", clock);
        if (type == WebApplicationType.REACTIVE) {
            useNetty((GenericApplicationContext) context);
        }
    }

    /** Boot 3.5 prefers Tomcat wherever its jar is, for WebSockets too. */
    private static void useNetty(GenericApplicationContext beans) {
        // By default all servers share their event loops, so one that closed would stop the others.
        beans.registerBean("eventLoops", ReactorResourceFactory.class, () -> {
            ReactorResourceFactory eventLoops = new ReactorResourceFactory();
            eventLoops.setUseGlobalResources(false);
            eventLoops.setShutdownQuietPeriod(Duration.ZERO);
            return eventLoops;
        });
        String boot3Netty = "org.springframework.boot.web.embedded.netty.NettyReactiveWebServerFactory";
        if (ClassUtils.isPresent(boot3Netty, null)) {
            RootBeanDefinition netty = new RootBeanDefinition(ClassUtils.resolveClassName(boot3Netty, null));
            netty.getPropertyValues().add("resourceFactory", new RuntimeBeanReference("eventLoops"));
            beans.registerBeanDefinition("netty", netty);
            beans.registerBean(WebFluxConfigurer.class, () -> new WebFluxConfigurer() {
                @Override
                public WebSocketService getWebSocketService() {
                    return new HandshakeWebSocketService(new ReactorNettyRequestUpgradeStrategy());
                }
            });
        }
    }

    ConfigurableApplicationContext node(int node) {
        return nodes.get(node % nodes.size());
    }

    <T> T bean(int node, Class<T> beanType) {
        return node(node).getBean(beanType);
    }

    RateLimiter limiter(String name) {
        return bean(0, RateLimiters.class).get(name);
    }

    /** Waits until a key has used this much of a rate, or of a limit that has only {@code concurrent}. */
    void awaitUsed(String limit, Object key, long permits) {
        await().untilAsserted(() -> {
            Decision now = limiter(limit).peek(key);
            assertThat(now.limit() - now.remaining()).isEqualTo(permits);
        });
    }

    URI url(int node, String scheme, String path) {
        return URI.create(
                scheme + "://127.0.0.1:" + node(node).getEnvironment().getRequiredProperty("local.server.port") + path);
    }

    HttpResponse<String> get(int node, String path, String... headers) {
        return HTTP.sendAsync(request(node, path, headers).build(), HttpResponse.BodyHandlers.ofString())
                .join();
    }

    HttpResponse<String> post(int node, String path, String json, String... headers) {
        HttpRequest.Builder request = request(node, path, headers)
                .header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofString(json));
        return HTTP.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                .join();
    }

    private HttpRequest.Builder request(int node, String path, String... headers) {
        HttpRequest.Builder request = HttpRequest.newBuilder(url(node, "http", path));
        return headers.length == 0 ? request : request.headers(headers);
    }

    static String basic(String user) {
        return "Basic " + HttpHeaders.encodeBasicAuth(user, "secret", null);
    }

    static ConditionFactory await() {
        return Awaitility.await().pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(10));
    }

    @Override
    public void close() {
        nodes.forEach(ConfigurableApplicationContext::close);
    }
}
