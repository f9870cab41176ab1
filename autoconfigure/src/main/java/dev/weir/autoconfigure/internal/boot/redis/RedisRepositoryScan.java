package dev.weir.autoconfigure.internal.boot.redis;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.annotation.AnnotatedBeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.context.annotation.ClassPathScanningCandidateComponentProvider;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.Environment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.io.ResourceLoader;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.core.type.filter.AnnotationTypeFilter;
import org.springframework.core.type.filter.AssignableTypeFilter;
import org.springframework.data.keyvalue.repository.KeyValueRepository;
import org.springframework.data.redis.core.RedisHash;
import org.springframework.data.repository.NoRepositoryBean;
import org.springframework.data.repository.Repository;
import org.springframework.data.repository.RepositoryDefinition;
import org.springframework.data.repository.core.support.AbstractRepositoryMetadata;
import org.springframework.util.ClassUtils;

/**
 * Turns Boot's Redis repositories off in an application that has Redis only for Weir. Spring Data Redis would otherwise
 * log, for each repository of another store, that it cannot tell whose it is. This runs before Boot reads the property,
 * and leaves it alone if it is set.
 */
public record RedisRepositoryScan(Environment environment, ResourceLoader resources, BeanFactory beans)
        implements ImportBeanDefinitionRegistrar {

    private static final String ENABLED = "spring.data.redis.repositories.enabled";

    @Override
    public void registerBeanDefinitions(AnnotationMetadata importer, BeanDefinitionRegistry registry) {
        if (environment.containsProperty(ENABLED) || !AutoConfigurationPackages.has(beans)) {
            return;
        }
        List<Class<?>> repositories = repositories();
        if (!repositories.isEmpty()
                && repositories.stream().noneMatch(RedisRepositoryScan::isForRedis)
                && !new RedisUsers((ConfigurableListableBeanFactory) beans).exist()) {
            ((ConfigurableEnvironment) environment)
                    .getPropertySources()
                    .addLast(new MapPropertySource("weirRedisRepositories", Map.of(ENABLED, false)));
        }
    }

    private List<Class<?>> repositories() {
        var scanner = new ClassPathScanningCandidateComponentProvider(false, environment) {
            @Override
            protected boolean isCandidateComponent(AnnotatedBeanDefinition found) {
                return found.getMetadata().isInterface();
            }
        };
        scanner.setResourceLoader(resources);
        scanner.addIncludeFilter(new AssignableTypeFilter(Repository.class));
        scanner.addIncludeFilter(new AnnotationTypeFilter(RepositoryDefinition.class, true, true));
        scanner.addExcludeFilter(new AnnotationTypeFilter(NoRepositoryBean.class));
        return AutoConfigurationPackages.get(beans).stream()
                .flatMap(name -> scanner.findCandidateComponents(name).stream())
                .<Class<?>>map(found -> ClassUtils.resolveClassName(
                        Objects.requireNonNull(found.getBeanClassName()), resources.getClassLoader()))
                .toList();
    }

    /** These are the signs by which Spring Data Redis claims a repository. */
    private static boolean isForRedis(Class<?> repository) {
        try {
            Class<?> entity = AbstractRepositoryMetadata.getMetadata(repository).getDomainType();
            return KeyValueRepository.class.isAssignableFrom(repository)
                    || AnnotatedElementUtils.hasAnnotation(entity, RedisHash.class);
        } catch (IllegalArgumentException hasNoEntity) {
            return false;
        }
    }
}
