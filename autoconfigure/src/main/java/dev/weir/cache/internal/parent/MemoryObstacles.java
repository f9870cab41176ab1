package dev.weir.cache.internal.parent;

import com.github.benmanes.caffeine.cache.LoadingCache;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.caffeine.CaffeineCache;

/** What a cache in memory may do that its name and its expiry do not show. */
record MemoryObstacles(SpringAnnotations annotations) {

    @Nullable
    Obstacle find(Parent parent, String name, Cache cache) {
        if (cache instanceof CaffeineCache caffeine
                && (caffeine.getNativeCache() instanceof LoadingCache<?, ?>
                        || caffeine.getNativeCache().policy().expireVariably().isPresent())) {
            return Obstacle.inManager("it has a CacheLoader or an Expiry");
        }
        List<CacheManager> choosers = parent.choosers();
        if (choosers.isEmpty()) {
            return null;
        }
        if (cache.getName().equals(name) || choosers.stream().anyMatch(MemoryObstacles::mayKeepSeveral)) {
            return Obstacle.inManager("that may give each caller another cache of this name");
        }
        // Weir would run such a method on another thread, which lacks the tenant.
        return annotations.uses().stream()
                .filter(use -> use.name().equals(name)
                        && use.reads()
                        && !use.method().returnKind().isPlain())
                .map(use -> Obstacle.inManager(
                        use.method() + " is asynchronous, and the cache may depend on the calling thread"))
                .findFirst()
                .orElse(null);
    }

    private static boolean mayKeepSeveral(CacheManager manager) {
        return AopUtils.isAopProxy(manager)
                || Inherited.ownClassesOf(manager.getClass())
                        .flatMap(own -> Stream.of(own.getDeclaredFields()))
                        .anyMatch(field -> Map.class.isAssignableFrom(field.getType()));
    }
}
