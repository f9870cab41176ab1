package dev.weir.testing;

import dev.weir.actuate.internal.nodes.Nodes;
import dev.weir.internal.redis.RedisGateway;
import io.lettuce.core.ReadFrom;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.context.annotation.Configurations;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.util.ClassUtils;

/**
 * A light application with Weir's auto-configurations, connected by the time it has started.
 *
 * <pre>{@code
 * App.Builder shop = App.on(TestRedis.single()).with(Products.class).properties("weir.caches.products.ttl=1m");
 * try (App a = shop.start(); App b = shop.start()) { a.get(Products.class).find(1); }
 * }</pre>
 *
 * Each builder has a key prefix of its own, so the applications it starts are nodes of one service. The Redis timeout
 * is 20 s unless a property says otherwise.
 */
public final class App implements AutoCloseable {

    private final ConfigurableApplicationContext context;

    private App(ConfigurableApplicationContext context) {
        this.context = context;
    }

    public static Builder on(TestRedis redis) {
        return builder().properties(redis.properties());
    }

    public static Builder on(Relay relay) {
        return builder().properties(relay.properties());
    }

    /** Returns a builder that names no Redis: give it properties that do, or turn Weir off. */
    public static Builder builder() {
        return new Builder()
                .properties("weir.key-prefix=t" + UUID.randomUUID().toString().substring(0, 8))
                .properties("weir.redis.timeout=20s");
    }

    public <T> T get(Class<T> type) {
        return context.getBean(type);
    }

    public RedisGateway gateway() {
        return get(RedisGateway.class);
    }

    public String prefix() {
        return context.getEnvironment().getRequiredProperty("weir.key-prefix");
    }

    public ConfigurableApplicationContext context() {
        return context;
    }

    @Override
    public void close() {
        context.close();
    }

    /** Immutable: each method returns a new builder, and a later property wins over an earlier one. */
    public static final class Builder {

        private final List<Consumer<AnnotationConfigApplicationContext>> steps = new ArrayList<>();
        private final List<Class<?>> autoConfigurations = new ArrayList<>();

        private Builder() {}

        /** Adds {@code name=value} pairs. */
        public Builder properties(String... pairs) {
            return customize(context -> TestPropertyValues.of(pairs).applyTo(context));
        }

        /** Adds beans or configuration classes, which each application instantiates for itself. */
        public Builder with(Class<?>... components) {
            return customize(context -> context.register(components));
        }

        /** Adds a bean that all the applications share. */
        public <T> Builder bean(String name, Class<T> type, T instance) {
            return customize(context -> context.registerBean(name, type, () -> instance));
        }

        /** Names static replicas on loopback. Boot 3.5 has no property for them, so there the application has a factory. */
        public Builder staticReplicas(int first, int second) {
            if (!SpringBootVersion.getVersion().startsWith("3.")) {
                return properties("spring.data.redis.masterreplica.nodes=127.0.0.1:" + first + ",127.0.0.1:" + second);
            }
            RedisStaticMasterReplicaConfiguration servers =
                    new RedisStaticMasterReplicaConfiguration("127.0.0.1", first);
            servers.addNode("127.0.0.1", second);
            LettuceClientConfiguration client = LettuceClientConfiguration.builder()
                    .readFrom(ReadFrom.REPLICA_PREFERRED)
                    .build();
            return customize(context -> context.registerBean(
                    LettuceConnectionFactory.class, () -> new LettuceConnectionFactory(servers, client)));
        }

        /** Stops what a node shares for the view of all nodes, for a test that counts Redis's commands or drops one's reply. */
        public Builder quiet() {
            return customize(context -> context.addApplicationListener(event -> {
                if (event instanceof ContextRefreshedEvent && context.containsBean("weirNodes")) {
                    context.getBean(Nodes.class).close();
                }
            }));
        }

        /** Adds auto-configurations beyond Weir's, Spring Data Redis's and AOP's. */
        public Builder autoConfigure(Class<?>... more) {
            Builder copy = customize(context -> {});
            copy.autoConfigurations.addAll(List.of(more));
            return copy;
        }

        /** Changes the context before it is refreshed. */
        public Builder customize(Consumer<AnnotationConfigApplicationContext> step) {
            Builder copy = new Builder();
            copy.autoConfigurations.addAll(autoConfigurations);
            copy.steps.addAll(steps);
            copy.steps.add(step);
            return copy;
        }

        /** Starts an application, or throws what stopped it. */
        public App start() {
            AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
            context.getBeanFactory().setConversionService(ApplicationConversionService.getSharedInstance());
            ConfigurationPropertySources.attach(context.getEnvironment());
            steps.forEach(step -> step.accept(context));
            List<Class<?>> all = new ArrayList<>(Weirs.ALL);
            all.addAll(List.of(DataRedisAutoConfiguration.class, AopAutoConfiguration.class));
            all.addAll(autoConfigurations);
            context.register(Configurations.getClasses(AutoConfigurations.of(all.toArray(Class<?>[]::new))));
            context.refresh();
            return new App(context);
        }
    }

    private static final class Weirs {
        static final List<Class<?>> ALL =
                ImportCandidates.load(AutoConfiguration.class, App.class.getClassLoader()).getCandidates().stream()
                        .filter(name -> name.startsWith("dev.weir."))
                        .<Class<?>>map(name -> ClassUtils.resolveClassName(name, App.class.getClassLoader()))
                        .toList();
    }
}
