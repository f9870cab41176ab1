package dev.weir.autoconfigure.internal.boot.cache;

import com.github.benmanes.caffeine.cache.CacheLoader;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.CaffeineSpec;
import java.util.List;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.cache.CacheManager;
import org.springframework.cache.caffeine.CaffeineCacheManager;
import org.springframework.context.ApplicationContext;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Builds a {@code CaffeineCacheManager} from the properties and beans that Boot documents for one. */
final class CaffeineManagers {

    /** Public API, but of a module that Weir is not compiled against. */
    private static final String CUSTOMIZERS = "org.springframework.boot.cache.autoconfigure.CacheManagerCustomizers";

    private CaffeineManagers() {}

    static CaffeineCacheManager create(
            ApplicationContext context,
            ObjectProvider<Caffeine<Object, Object>> builder,
            ObjectProvider<CaffeineSpec> specBean,
            ObjectProvider<CacheLoader<Object, Object>> loader) {
        Binder binder = Binder.get(context.getEnvironment());
        String spec = binder.bind("spring.cache.caffeine.spec", String.class).orElseGet(() -> "");
        String mode =
                binder.bind("spring.cache.caffeine.cache-mode", String.class).orElseGet(() -> "");
        List<String> names = binder.bind("spring.cache.cache-names", Bindable.listOf(String.class))
                .orElseGet(List::of);

        CaffeineCacheManager manager = new CaffeineCacheManager();
        manager.setAsyncCacheMode(mode.strip().equalsIgnoreCase("async"));
        if (!spec.isBlank()) {
            manager.setCacheSpecification(spec);
        } else if (specBean.getIfAvailable() != null) {
            specBean.ifAvailable(manager::setCaffeineSpec);
        } else {
            builder.ifAvailable(manager::setCaffeine);
        }
        loader.ifAvailable(manager::setCacheLoader);
        if (!names.isEmpty()) {
            manager.setCacheNames(names);
        }
        Class<?> customizers = ClassUtils.resolveClassName(CUSTOMIZERS, context.getClassLoader());
        ReflectionUtils.invokeMethod(
                ClassUtils.getMethod(customizers, "customize", CacheManager.class),
                context.getBean(customizers),
                manager);
        return manager;
    }
}
