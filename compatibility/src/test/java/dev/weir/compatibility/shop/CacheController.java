package dev.weir.compatibility.shop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.cache.Caches;
import java.math.BigDecimal;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Semaphore;
import java.util.regex.Pattern;
import org.springframework.data.domain.PageRequest;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Lets a test use this node's caches. */
@RestController
class CacheController {

    private record Point(int x, int y) {}

    private static final List<Object> KEY_PARTS = Arrays.asList(
            null,
            42,
            "42",
            "a {b} é",
            "long".repeat(40),
            0.1,
            new BigDecimal("1.50"),
            new UUID(1, 2),
            DayOfWeek.MONDAY,
            LocalDate.of(2030, 1, 7),
            new Point(1, 2),
            Locale.UK,
            Set.of("a", "b"),
            PageRequest.of(2, 20));

    private final Catalog catalog;
    private final Caches caches;
    private final Semaphore loadsHeld = new Semaphore(0);
    private final Semaphore loadsResumed = new Semaphore(0);

    CacheController(Catalog catalog, Caches caches) {
        this.catalog = catalog;
        this.caches = caches;
    }

    /** Gives the product's row, provided that the rest of it is whole. */
    @GetMapping("/products")
    String product(String id, String row, boolean hold) {
        Product found = catalog.find(id, () -> {
            if (hold) {
                loadsHeld.release();
                loadsResumed.acquireUninterruptibly();
            }
            return row;
        });
        assertThat(found)
                .usingRecursiveComparison()
                .withComparatorForType(Comparator.comparing(Pattern::pattern), Pattern.class)
                .ignoringFields("headers", "successor.value.headers")
                .isEqualTo(Product.of(found.row()));
        assertThat(found.headers().getETag()).isEqualTo("1");
        return found.row();
    }

    @GetMapping("/response")
    ResponseEntity<String> response(String id, String row) {
        return catalog.response(id, row);
    }

    @GetMapping("/await-held-load")
    void awaitHeldLoad() {
        loadsHeld.acquireUninterruptibly();
    }

    @GetMapping("/resume-load")
    void resumeLoad() {
        loadsResumed.release();
    }

    @GetMapping("/reports")
    String report(String id, String row) {
        return catalog.report(id, row);
    }

    @GetMapping("/note")
    String note(String id, String row) {
        return catalog.note(id, row).row;
    }

    @GetMapping("/row")
    String row(String id, String row) {
        return String.valueOf(catalog.row(id, row));
    }

    @GetMapping("/rows")
    Map<String, String> rows(String[] ids) {
        return catalog.rows(List.of(ids));
    }

    @GetMapping("/rows-under-every-kind-of-key")
    List<String> rowsUnderEveryKindOfKey(String id, String row) {
        return KEY_PARTS.stream()
                .map(part -> catalog.row(Arrays.asList(id, part), row))
                .toList();
    }

    @GetMapping("/put")
    void put(String id, String row) {
        caches.get("rows", String.class).put(id, row);
    }

    @GetMapping("/invalidate")
    void invalidate(String by, String id) {
        switch (by) {
            case "key" -> catalog.invalidate(id);
            case "tag" -> catalog.invalidateTag(id);
            case "clear" -> catalog.clear();
            case "everything" -> caches.invalidateAll();
            default -> throw new IllegalArgumentException(by);
        }
    }
}
