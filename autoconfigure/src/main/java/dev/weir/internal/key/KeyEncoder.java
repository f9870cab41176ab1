package dev.weir.internal.key;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.weir.KeyConverter;
import java.lang.reflect.Array;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.Collection;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.core.ResolvableType;

/** Turns users' values into the part of a Redis key that tells them apart. The package describes the format. */
public final class KeyEncoder {

    /** An encoding longer than this is replaced by its hash. */
    public static final int MAX_READABLE_LENGTH = 128;

    /**
     * A key in full, before it is shortened.
     *
     * @param detail empty, unless unequal keys may have this text. It then tells them apart
     */
    public record Written(String text, String detail) {}

    private static final Pattern ENCODED = Pattern.compile("[\\w.:@/+=~%'!,()<>\\[\\]-]+");
    private static final Pattern HASHED = Pattern.compile("#[\\w-]{43}");

    private static final Pattern NUMBER_OR_UUID =
            Pattern.compile("-?\\d+|\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

    private final String prefix;
    private final boolean hashAll;
    private final KeyTypes types;

    public KeyEncoder(String prefix, boolean hashAll, List<KeyConverter<?>> converters) {
        this.prefix = prefix;
        this.hashAll = hashAll;
        this.types = new KeyTypes(converters, new TypeNames());
    }

    /** Returns what every key of this application starts with, without a closing colon. */
    public String prefix() {
        return prefix;
    }

    /**
     * Returns at most 128 ASCII characters, none of them a brace, a bar, a star, a question mark or a space.
     *
     * @throws IllegalArgumentException if the value, or something inside it, cannot be a key
     */
    public String encode(@Nullable Object value) {
        return shorten(new KeyWriter(types, false).write(value));
    }

    /** Throws as {@link #encode} does. */
    public Written write(@Nullable Object value) {
        KeyWriter writer = new KeyWriter(types, false);
        String text = writer.write(value);
        return new Written(text, writer.hasLeftOut() ? new KeyWriter(types, true).write(value) : "");
    }

    /** Returns the {@code SCAN} pattern for every key that starts with this text. */
    public static String patternFor(String start) {
        return start.replaceAll("[*?\\[\\]\\\\]", "\\\\$0") + "*";
    }

    /** Returns the key of a whole argument list: one argument is itself, and several are their list. */
    public static @Nullable Object ofArguments(@Nullable Object[] arguments) {
        return KeyWriter.ofArguments(arguments);
    }

    /** Whether a value is an id that users also write as text, as 7 and "7". */
    public static boolean isWholeNumberOrUuid(@Nullable Object value) {
        return KeyWriter.isWholeNumberOrUuid(value);
    }

    /**
     * Whether one of Spring's keys is a single collection or array, whose encoding is also that of an argument list.
     */
    public static boolean isLoneList(Object key) {
        // No argument list is encoded as a list of one.
        return key instanceof Collection<?> items
                ? items.size() != 1
                : key.getClass().isArray()
                        ? Array.getLength(key) != 1
                        : key.getClass() == SimpleKey.class && KeyWriter.parameters(key).length == 1;
    }

    public boolean hasConverter(Class<?> type) {
        return types.converterFor(type) != null;
    }

    /** Returns the classes that an encoded key names with their fields, as far as this node has met them. */
    public Stream<Class<?>> classesIn(String encoded) {
        String text = encoded.replaceAll("%28|%5b", "(");
        return types.names()
                .types()
                .filter(type -> text.contains(KeyText.escape(type.getSimpleName()) + "(") && !hasConverter(type));
    }

    /** Takes note of a type that may become a key. */
    public void declare(ResolvableType type) {
        types.whyUnusable(type);
    }

    /** Returns why no value of this declared type can be a key, or null if one may. */
    public @Nullable String whyUnusable(ResolvableType type) {
        return types.whyUnusable(type);
    }

    /**
     * Returns the encoding of a key that an operator typed: as it shows in Redis ({@code 42}, {@code '42'},
     * {@code [a,7]}), or else as plain text. What is in double quotes is exactly that text.
     */
    public String parse(String typed) {
        if (isQuoted(typed)) {
            return encode(typed.substring(1, typed.length() - 1));
        }
        if (HASHED.matcher(typed).matches()) {
            return typed;
        }
        return ENCODED.matcher(typed).matches() ? shorten(typed) : encode(typed);
    }

    /**
     * Returns what {@link #parse} gives and, for a number or a UUID, its encoding as text too. A header or a claim is
     * text.
     */
    public List<String> readings(String typed) {
        return NUMBER_OR_UUID.matcher(typed).matches()
                ? Stream.of(parse(typed), encode(typed)).distinct().toList()
                : List.of(parse(typed));
    }

    /**
     * Returns every key that an operator may mean, not yet shortened. Unless it is in double quotes, that is the plain
     * text and all its {@link KeyReadings}.
     */
    public List<String> allReadings(String typed) {
        if (isQuoted(typed)) {
            return List.of(write(typed.substring(1, typed.length() - 1)).text());
        }
        String text = write(typed).text();
        String key = typed.replace(", ", ","); // Java prints a list with spaces.
        boolean isKey = HASHED.matcher(key).matches() || ENCODED.matcher(key).matches();
        List<String> keys = isKey ? new KeyReadings(types.names()).of(key) : List.of();
        return Stream.concat(keys.stream(), Stream.of(text)).distinct().toList();
    }

    private static boolean isQuoted(String typed) {
        return typed.length() >= 2 && typed.startsWith("\"") && typed.endsWith("\"");
    }

    /** Returns an encoded key, or its hash if it is long or {@code weir.hash-keys} is set. */
    public String shorten(String encoded) {
        return !hashAll && encoded.length() <= MAX_READABLE_LENGTH ? encoded : hash(encoded);
    }

    /** Returns the hash of an encoded key, or the key if it is one already. */
    public static String hash(String encoded) {
        if (encoded.startsWith("#")) {
            return encoded;
        }
        try {
            byte[] digest = MessageDigest.getInstance("SHA-256").digest(encoded.getBytes(US_ASCII));
            return "#" + Base64.getUrlEncoder().withoutPadding().encodeToString(digest);
        } catch (NoSuchAlgorithmException ex) {
            throw new IllegalStateException(ex);
        }
    }

    /**
     * Encodes a Spring cache's name. Colons are escaped, because one ends the name in a key. Only a long name is
     * hashed.
     */
    public static String encodeName(String name) {
        String encoded = KeyText.text(name);
        return (encoded.length() <= MAX_READABLE_LENGTH ? encoded : hash(encoded)).replace(":", "%3a");
    }
}
