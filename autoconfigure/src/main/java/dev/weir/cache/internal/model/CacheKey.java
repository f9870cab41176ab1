package dev.weir.cache.internal.model;

import dev.weir.internal.key.KeyEncoder;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A key of a cache, encoded.
 *
 * <p>{@code RedisCacheManager} turns keys into text, so code that is written for it may read by one spelling and evict
 * by another. Spring's entries therefore stand under a <b>folded</b> key, which such spellings have in common. One
 * Redis key holds a record for each spelling, and an invalidation removes them all.
 *
 * <p>A list of one folds to its element, and {@code Color!RED} to {@code RED}. In a shared cache a key folds to plain
 * text: it also loses its brackets, quotes and type names, and its commas are escaped. Folding works on the encoded
 * text, as that is all that an operator or an older node's message gives.
 *
 * @param text its encoding or, if that is long, the hash of it
 * @param detail empty, or what tells it from unequal keys with the same text
 * @param alias its folded key, where that cannot be worked out from {@code text}
 */
public record CacheKey(String text, String detail, @Nullable String alias) {

    private static final Pattern NAMED_SCALAR =
            Pattern.compile("(?!Double!)[\\w.%]+![\\w%]+|(BigDecimal|Double)!-?\\d+(\\.\\d+)?(E[+-]\\d+)?");
    private static final Pattern ALL_BUT_TEXT = Pattern.compile("[\\w.%]+!|[\\[\\]<>']");
    private static final Pattern ONE_SCALAR = Pattern.compile("[^!,()\\[\\]<>]+");
    private static final Pattern LITERAL =
            Pattern.compile("true|false|-?\\d+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}");

    /** Throws {@link IllegalArgumentException} if the key is unusable. */
    public static CacheKey of(@Nullable Object key, Scope scope, KeyEncoder keys) {
        KeyEncoder.Written written = keys.write(key);
        String text = written.text();
        String detail = written.detail().length() > KeyEncoder.MAX_READABLE_LENGTH
                ? KeyEncoder.hash(written.detail())
                : written.detail();
        String converted =
                scope.home() == null || key == null ? null : scope.home().textOf(key);
        if (converted == null && text.length() <= KeyEncoder.MAX_READABLE_LENGTH) {
            return new CacheKey(text, detail, null);
        }
        String folded = fold(converted != null ? keys.write(converted).text() : text, scope.isShared());
        return new CacheKey(keys.shorten(text), detail, keys.shorten(folded));
    }

    /** Takes a key as Redis has it. */
    public static CacheKey stored(String text) {
        return new CacheKey(text, "", null);
    }

    /** Returns what its spellings have in common. In a cache that applications share, that is its plain text. */
    public String folded(boolean shared) {
        return alias != null ? alias : fold(text, shared);
    }

    /**
     * Returns each key under which a Spring cache that is not shared may have it: as it is, folded, and as text in
     * place of a number or the other way round. Those two stay apart, as 0.2.0 stored them.
     */
    public List<String> spellings() {
        String folded = folded(false);
        boolean quoted = folded.length() > 2 && folded.charAt(0) == '\'';
        String twin = quoted
                ? folded.substring(1, folded.length() - 1)
                : LITERAL.matcher(folded).matches() ? "'" + folded + "'" : folded;
        return Stream.of(text, folded, twin).distinct().toList();
    }

    /** Whether it is a number, an enum, a UUID or text, or a list of one of those. */
    public boolean isOneScalar() {
        return detail.isEmpty() && ONE_SCALAR.matcher(fold(text, false)).matches();
    }

    private static String fold(String encoded, boolean toText) {
        if (toText) {
            String text =
                    ALL_BUT_TEXT.matcher(fold(encoded, false)).replaceAll("").replace(",", "%2c");
            return text.isEmpty() ? "''" : text;
        }
        if (isListOfOne(encoded)) {
            return fold(encoded.substring(1, encoded.length() - 1), false);
        }
        Matcher named = encoded.indexOf('!') < 0 ? null : NAMED_SCALAR.matcher(encoded);
        if (named == null || !named.matches()) {
            return encoded;
        }
        String text = encoded.substring(encoded.indexOf('!') + 1);
        return encoded.startsWith("Double!") ? Double.valueOf(text).toString() : text;
    }

    private static boolean isListOfOne(String encoded) {
        if (encoded.length() < 3 || "[<".indexOf(encoded.charAt(0)) < 0) {
            return false;
        }
        int depth = 1;
        for (int i = 1; i < encoded.length() - 1; i++) {
            char c = encoded.charAt(i);
            depth += "[<(".indexOf(c) >= 0 ? 1 : "]>)".indexOf(c) >= 0 ? -1 : 0;
            if (depth == 0 || (depth == 1 && c == ',')) {
                return false;
            }
        }
        return true;
    }
}
