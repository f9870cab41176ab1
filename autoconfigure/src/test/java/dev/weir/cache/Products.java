package dev.weir.cache;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;

/** A service as a user writes it. */
class Products {

    private final Database database;
    private final List<List<Long>> batches = new CopyOnWriteArrayList<>();

    Products(Database database) {
        this.database = database;
    }

    @Cached(name = "products", ttl = "10m", localTtl = "10m")
    public String find(long id) {
        return database.read(id);
    }

    @Cached("products")
    public Optional<String> lookUp(int id) {
        return Optional.ofNullable(database.read(id));
    }

    @Cached(name = "products", key = "#id")
    public String through(long id, Supplier<String> load) {
        return load.get();
    }

    @Cached(name = "products", each = "#ids")
    public Map<Long, String> findAll(Collection<Long> ids) {
        batches.add(List.copyOf(ids));
        Map<Long, String> found = new LinkedHashMap<>();
        ids.forEach(id -> Optional.ofNullable(database.read(id)).ifPresent(row -> found.put(id, row)));
        return found;
    }

    @Cached(name = "products", each = "#ids", unless = "#result.blank")
    public Map<Long, String> findAllUnlessBlank(Collection<Long> ids) {
        return findAll(ids);
    }

    @Cached(name = "remote", ttl = "10m", localTtl = "0")
    public String findInRedisOnly(long id) {
        return database.read(id);
    }

    @Cached(
            name = "tagged",
            key = "#id",
            ttl = "10m",
            localTtl = "10m",
            tags = {"'shop:' + #shop", "#id"})
    public String findInShop(long id, int shop) {
        return database.read(id);
    }

    @Invalidates(name = "products", key = "#id")
    @Invalidates(name = "remote", key = "#id")
    public void save(long id, String row) {
        database.write(id, row);
    }

    @Invalidates(name = "products", key = "#id")
    public void saveAndFail(long id, String row) {
        database.write(id, row);
        throw new IllegalStateException("after the write");
    }

    @Invalidates(name = "products", each = "#ids")
    public void saveAll(List<Long> ids, String row) {
        ids.forEach(id -> database.write(id, row));
    }

    @Invalidates(name = "products", all = true)
    public void saveAndClear(long id, String row) {
        database.write(id, row);
    }

    @Invalidates(tags = "'shop:' + #shop")
    public void saveInShop(long id, int shop, String row) {
        database.write(id, row);
    }

    /** Returns and forgets the ids that each call of {@link #findAll} has loaded. */
    public List<List<Long>> takeBatches() {
        List<List<Long>> taken = List.copyOf(batches);
        batches.clear();
        return taken;
    }
}
