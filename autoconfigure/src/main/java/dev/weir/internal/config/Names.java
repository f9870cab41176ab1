package dev.weir.internal.config;

import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The names of limits, caches and tiers. They match as Boot's property names do. */
public final class Names {

    private static final int MAX_LENGTH = 200;
    private static final Pattern VALID = Pattern.compile("[A-Za-z0-9][\\w .:-]*");
    private static final Pattern WORD_BREAK =
            Pattern.compile("(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[^A-Za-z0-9]+");

    private Names() {}

    /** Returns the form in which names are compared and stored: lower-case ASCII letters and digits only. */
    public static String canonical(String name) {
        StringBuilder out = new StringBuilder(name.length());
        for (int i = 0; i < name.length(); i++) {
            char c = name.charAt(i);
            if (c < 0x80 && Character.isLetterOrDigit(c)) {
                out.append(Character.toLowerCase(c));
            }
        }
        return out.toString();
    }

    /** Returns why this cannot be a name, or null if it can. A valid name is safe in a header and a log. */
    public static @Nullable String whyInvalid(String name) {
        if (name.length() > MAX_LENGTH) {
            return "a name may have " + MAX_LENGTH + " characters at most";
        }
        return VALID.matcher(name).matches()
                ? null
                : "'" + printable(name) + "' is not a valid name. Start with an ASCII letter or digit,"
                        + " and go on with those, '-', '_', '.', ':' or spaces";
    }

    /** Returns {@code ProductService} as {@code product-service}. */
    public static String kebab(String identifier) {
        return WORD_BREAK
                .matcher(identifier)
                .replaceAll("-")
                .replaceAll("^-+|-+$", "")
                .toLowerCase(Locale.ROOT);
    }

    /** Returns {@code TOKEN_BUCKET} as {@code token-bucket}, as it is in properties, meters and the endpoint. */
    public static String kebab(Enum<?> constant) {
        return kebab(constant.name());
    }

    /** Returns someone else's text in a form that is short, and safe in a log line. */
    public static String printable(String text) {
        String start = text.length() > 80 ? text.substring(0, 80) + "..." : text;
        return start.replaceAll("[\\p{C}\\p{Zl}\\p{Zp}]", "?");
    }

    /** Returns the form in which cache names are compared. Spring's may be any text, which is then taken as it is. */
    public static String identity(String name) {
        return whyInvalid(name) == null ? canonical(name) : name;
    }

    /**
     * Returns the form in which properties name a cache. A variable cannot hold symbols, so they do not count there.
     */
    public static String ofProperty(String name) {
        return name.chars().allMatch(c -> c < 0x80) && !canonical(name).isEmpty() ? canonical(name) : name;
    }
}
