package dev.weir.cache.internal.spring;

import dev.weir.cache.internal.codec.json.ValueCodecs;
import dev.weir.cache.internal.model.KeylessMethods;
import java.util.List;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.cache.interceptor.SimpleKeyGenerator;

/**
 * Opens the caches that Spring's annotations and properties name, so that meters and endpoints show them from the start,
 * and warns of a set-up that would not do what it seems to.
 */
public record SpringCacheSetup(
        SpringCacheManager manager,
        SpringAnnotations annotations,
        ValueCodecs codecs,
        List<String> initialNames,
        ObjectProvider<CacheAspectSupport> aspects)
        implements SmartInitializingSingleton {
    private static final Log LOG = LogFactory.getLog(SpringCacheSetup.class);

    @Override
    public void afterSingletonsInstantiated() {
        initialNames.forEach(manager::getCache);
        CacheAspectSupport aspect = aspects.getIfUnique();
        if (aspect == null && !annotations.uses().isEmpty()) {
            LOG.warn("Spring's cache annotations, as on "
                    + annotations.uses().get(0).method()
                    + ", do nothing without @EnableCaching. Add it to a configuration class");
        }
        boolean defaultKeys = aspect != null && aspect.getKeyGenerator().getClass() == SimpleKeyGenerator.class;
        KeylessMethods keyless = new KeylessMethods();
        for (SpringAnnotations.Use use : annotations.uses()) {
            codecs.trust(use.method().type(), SpringMethod.storedType(use.method()));
            CacheOperation operation = use.operation();
            if (use.usesDefaultManager()) {
                manager.getCache(use.name());
            }
            if (defaultKeys
                    && operation instanceof CacheableOperation
                    && operation.getKey().isBlank()
                    && operation.getKeyGenerator().isEmpty()) {
                keyless.note(use.name(), "", use.method());
            }
        }
    }
}
