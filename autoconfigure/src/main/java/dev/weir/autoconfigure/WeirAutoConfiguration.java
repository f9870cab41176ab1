package dev.weir.autoconfigure;

import dev.weir.CallerResolver;
import dev.weir.KeyConverter;
import dev.weir.autoconfigure.internal.settings.WeirSettings;
import dev.weir.internal.Classpath;
import dev.weir.internal.aop.ReturnAdapter;
import dev.weir.internal.aop.StartupChecks;
import dev.weir.internal.async.Continuations;
import dev.weir.internal.caller.Callers;
import dev.weir.internal.caller.Identities;
import dev.weir.internal.caller.SecurityIdentities;
import dev.weir.internal.expression.Expressions;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.internal.stats.ChangeLog;
import java.time.Clock;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.type.AnnotationMetadata;

/** Sets up what all of Weir's features share: settings, keys, expressions and the start-up checks. */
@AutoConfiguration
@Import({WeirAutoConfiguration.ProxyCreatorRegistrar.class, Expressions.class, ReturnAdapter.class, ChangeLog.class})
public final class WeirAutoConfiguration {

    WeirAutoConfiguration() {}

    /** Static, as a post-processor reads it before it lets the first {@code DataSource} pass. */
    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static WeirSettings weirSettings(Environment environment) {
        return WeirSettings.bind(environment);
    }

    @Bean
    KeyEncoder weirKeyEncoder(WeirSettings settings, ObjectProvider<KeyConverter<?>> converters) {
        List<KeyConverter<?>> inOrder = converters.orderedStream().toList();
        return new KeyEncoder(settings.keyPrefix(), settings.properties().hashKeys(), inOrder);
    }

    @Bean
    Callers weirCallers(ObjectProvider<CallerResolver> resolvers, BeanFactory beans) {
        boolean secured = Classpath.has("org.springframework.security.core.Authentication");
        return new Callers(
                () -> resolvers.orderedStream().toList(),
                secured ? new SecurityIdentities(beans) : new Identities() {});
    }

    @Bean
    Continuations weirContinuations(ObjectProvider<TaskDecorator> decorators, Callers callers) {
        return new Continuations(decorators.orderedStream().toList(), callers::carry);
    }

    @Bean
    StartupChecks weirStartupChecks(ConfigurableListableBeanFactory beans, WeirSettings settings) {
        return new StartupChecks(beans, settings.problems());
    }

    /** Returns the clock by which a test moves time, if there is one. */
    static @Nullable Clock testClock(BeanFactory beans) {
        return beans.containsBean("weirClock") ? beans.getBean("weirClock", Clock.class) : null;
    }

    /** With {@code spring.aop.auto=false}, Boot registers nothing that would apply the aspects. */
    static final class ProxyCreatorRegistrar implements ImportBeanDefinitionRegistrar {
        @Override
        public void registerBeanDefinitions(AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
            AopConfigUtils.registerAutoProxyCreatorIfNecessary(registry);
        }
    }
}
