package dev.weir.compatibility.shop;

import java.time.DayOfWeek;
import java.util.List;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Lets a test use Spring's cache annotations, under each kind of key that today's code folds and some that it does not. */
@RestController
@EnableCaching
@ConditionalOnProperty("weir.spring-cache.enabled")
class SpringCacheController {

    @GetMapping("/spring/read")
    @Cacheable(cacheNames = "springs", key = "#root.target.keyOf(#kind, #id)")
    String read(String kind, String id, String row) {
        return row;
    }

    @GetMapping("/spring/evict")
    @CacheEvict(cacheNames = "springs", key = "#root.target.keyOf(#kind, #id)")
    void evict(String kind, String id) {}

    @GetMapping("/spring/clear")
    @CacheEvict(cacheNames = "springs", allEntries = true)
    void clear() {}

    public Object keyOf(String kind, String id) {
        return switch (kind) {
            case "number" -> id.hashCode();
            case "digits" -> "1" + Integer.toUnsignedString(id.hashCode());
            case "enum" -> DayOfWeek.MONDAY;
            case "list" -> List.of(id);
            case "secret" -> id.repeat(2);
            case "long" -> List.of(id.repeat(10));
            case "pair" -> new SimpleKey(id, 7);
            default -> id;
        };
    }
}
