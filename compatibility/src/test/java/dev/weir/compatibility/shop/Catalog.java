package dev.weir.compatibility.shop;

import dev.weir.cache.Cached;
import dev.weir.cache.Invalidates;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.springframework.http.ResponseEntity;
import org.springframework.stereotype.Service;

/** The cached methods. Each loads the row that its caller brings, so a call that gets another row was a hit. */
@Service
class Catalog {
    static class Note {
        String row;
    }

    /** Only today's code can store it where a {@link Note} is declared. */
    static class SignedNote extends Note {}

    @Cached(name = "products", key = "#id", tags = "'product:' + #id")
    Product find(String id, Supplier<String> row) {
        return Product.of(row.get());
    }

    @Cached(name = "reports", key = "#id", tags = "'product:' + #id")
    String report(String id, String row) {
        return row;
    }

    @Cached(name = "rows", key = "#key")
    String row(Object key, String row) {
        return row;
    }

    @Cached(name = "reports", key = "#id")
    Note note(String id, String row) {
        Note note = new SignedNote();
        note.row = row;
        return note;
    }

    @Cached(name = "responses", key = "#id")
    ResponseEntity<String> response(String id, String row) {
        return ResponseEntity.ok(row);
    }

    @Cached(name = "rows", each = "#ids")
    Map<String, String> rows(List<String> ids) {
        return ids.stream().collect(Collectors.toMap(id -> id, id -> "batch"));
    }

    @Invalidates(name = "products", key = "#id")
    @Invalidates(name = "reports", key = "#id")
    void invalidate(String id) {}

    @Invalidates(tags = "'product:' + #id")
    void invalidateTag(String id) {}

    @Invalidates(name = "products", all = true)
    @Invalidates(name = "reports", all = true)
    void clear() {}
}
