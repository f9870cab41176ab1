package dev.weir.cache.internal.model;

import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/**
 * A cache's {@code tables} setting.
 *
 * @param named as {@link TableNames} has them
 * @param required an entry that does not depend on all of these is a miss for a caller that can load
 */
public record Tables(boolean auto, List<String> named, List<String> required) {

    public static final Tables NONE = new Tables(false, List.of(), List.of());

    private static final int MAX_NAMED = 64;

    /** Throws {@link IllegalArgumentException}, with the fix, for a mistake. */
    public static Tables parse(List<String> typed) {
        Set<String> named = new TreeSet<>();
        boolean auto = false;
        boolean none = false;
        for (String word : StringUtils.tokenizeToStringArray(String.join(",", typed), ",")) {
            switch (word.toLowerCase(Locale.ROOT)) {
                case "auto" -> auto = true;
                case "none" -> none = true;
                case "true", "false" ->
                    throw new IllegalArgumentException("is no switch. Write auto, none, or the names of tables");
                default -> named.add(TableNames.parse(word));
            }
        }
        Assert.isTrue(none != (auto || !named.isEmpty()), "takes auto, table names or both, or else none alone");
        Assert.isTrue(named.size() <= MAX_NAMED, "takes " + MAX_NAMED + " names at most. Use auto");
        Stream<String> required = Stream.concat(named.stream(), auto ? Stream.of(TableNames.WATCHED) : Stream.empty());
        return new Tables(auto, List.copyOf(named), required.toList());
    }

    /** Whether writes to the database invalidate the cache. */
    public boolean isOn() {
        return !required.isEmpty();
    }

    /** Returns the setting as it would be written. */
    public List<String> words() {
        return Stream.concat(auto ? Stream.of("auto") : Stream.empty(), TableNames.printable(named).stream())
                .toList();
    }
}
