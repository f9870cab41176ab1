package dev.weir.cache.internal.model;

import dev.weir.internal.config.Names;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The names under which tables have their versions. Letter case and the schema are left out, so tables of one name
 * invalidate each other. A name is in lower case and URL-encoded, so no real one has a {@code ~}.
 */
public final class TableNames {

    /** Every write changes it. A load depends on it if its tables are unclear. */
    public static final String ANY = "~any";

    /** DDL changes it, and each node then reads the database's catalog again. */
    public static final String SCHEMA = "~schema";

    /** Has no version. It marks an entry whose load was watched, as {@code auto} asks. */
    public static final String WATCHED = "~watched";

    /** An entry with more tables depends on {@link #ANY}, and a write to more counts for all. */
    public static final int MAX_TABLES = 200;

    private static final int MAX_LENGTH = 200;
    private static final Pattern VALID = Pattern.compile("[!-~]{1,256}");

    private static final String PART = "(?:[^\\s\\p{Cntrl}.,;'\"`\\[\\]()*#@{}]+|\"[^\"]+\"|`[^`]+`|\\[[^]]+])";
    private static final Pattern TYPED = Pattern.compile("(?:" + PART + "\\.){0,2}(" + PART + ")");

    private TableNames() {}

    /** Takes a name in lower case, with no schema and no quotes. */
    public static String encode(String name) {
        String encoded = URLEncoder.encode(name, StandardCharsets.UTF_8);
        return encoded.substring(0, Math.min(encoded.length(), MAX_LENGTH));
    }

    /** Takes a name as it is written in SQL, and throws {@link IllegalArgumentException} if it is none. */
    public static String parse(String typed) {
        Matcher name = TYPED.matcher(typed.strip());
        if (typed.length() > 2 * MAX_LENGTH || !name.matches()) {
            throw new IllegalArgumentException("'" + Names.printable(typed)
                    + "' is not a table. Write its name as in SQL, such as orders or shop.orders");
        }
        return encode(name.group(1).replaceAll("^[\"`\\[]|[\"`\\]]$", "").toLowerCase(Locale.ROOT));
    }

    /** Changes only when rows of the table may have been deleted, which is all that {@code ON DELETE} reacts to. */
    public static String deletesOf(String table) {
        return table + "~delete";
    }

    /** Whether a name that was read from Redis is safe to use. */
    public static boolean isValid(String table) {
        return VALID.matcher(table).matches();
    }

    /** Returns the names for people to read. {@link #ANY} becomes {@code *}. */
    public static List<String> printable(Collection<String> tables) {
        return tables.stream()
                .filter(table -> !table.equals(WATCHED))
                .map(table -> table.equals(ANY) ? "*" : table.replaceFirst("(~.*|%.?)$", ""))
                .map(table -> URLDecoder.decode(table, StandardCharsets.UTF_8))
                .distinct()
                .sorted()
                .toList();
    }
}
