package dev.weir.cache.internal.database;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Splits SQL of any dialect into lower-case words, quoted names and symbols, without its comments and literals.
 *
 * <p>Dialects disagree on where some of those end, as after {@code \'} or {@code #}. From such a place on nothing is
 * left out, so that a table or a verb can be seen once too often, but is never missed.
 */
final class SqlTokens {

    /** Begins the token of a quoted name. */
    static final String QUOTED = "\"";

    private static final int LONGEST_NAME = 256;
    private static final Pattern DOLLAR_QUOTE = Pattern.compile("\\$(?:[\\p{L}_][\\p{L}\\d_]*)?\\$");

    private final String sql;
    private final List<String> tokens = new ArrayList<>();
    private boolean ambiguous;

    SqlTokens(String sql) {
        this.sql = sql;
        int at = 0;
        while (at < sql.length()) {
            at = readFrom(at);
        }
    }

    List<String> all() {
        return tokens;
    }

    /** Whether some tokens may come from a comment or a literal. */
    boolean isAmbiguous() {
        return ambiguous;
    }

    /** Returns where the next token may begin. */
    private int readFrom(int at) {
        char first = sql.charAt(at);
        if (isInWord(first)) {
            return word(at);
        }
        int end = switch (first) {
            case '\'' -> ambiguous ? -1 : endOfQuote(at);
            case '"', '`', '[' -> quotedName(at);
            case '-', '#', '/' -> ambiguous ? -1 : endOfComment(at);
            default -> -1;
        };
        if (end < 0 && !Character.isWhitespace(first)) {
            tokens.add(String.valueOf(first));
        }
        return end < 0 ? at + 1 : end;
    }

    private int word(int at) {
        if (sql.charAt(at) == '$') {
            Matcher quote = DOLLAR_QUOTE.matcher(sql).region(at, sql.length());
            ambiguous |= quote.lookingAt();
        }
        int end = at;
        while (end < sql.length() && isInWord(sql.charAt(end))) {
            end++;
        }
        String word = sql.substring(at, end).toLowerCase(Locale.ROOT);
        // Oracle's q'[...]' may hold a lone quote.
        ambiguous |= (word.equals("q") || word.equals("nq")) && sql.startsWith("'", end);
        if (!word.chars().allMatch(Character::isDigit)) {
            tokens.add(word);
        }
        return end;
    }

    static boolean isInWord(char c) {
        return Character.isLetterOrDigit(c) || c == '_' || c == '$' || (c > 0x7f && !Character.isSpaceChar(c));
    }

    /** This and the next two return -1 where the text is to be read as code. */
    private int quotedName(int at) {
        char closing = sql.charAt(at) == '[' ? ']' : sql.charAt(at);
        int end = at + 1;
        while (end < sql.length() && end - at <= LONGEST_NAME && (sql.charAt(end) != closing || isDoubled(end))) {
            end += sql.charAt(end) == closing ? 2 : 1;
        }
        String name = sql.substring(at + 1, Math.min(end, sql.length()));
        // Brackets may also hold an array's elements, and double quotes a literal of MySQL.
        ambiguous |= end >= sql.length()
                || sql.charAt(end) != closing
                || name.contains("\\")
                || (closing == ']' && !name.matches("[\\p{L}\\d_ ,?:$]*"));
        tokens.add(QUOTED + name.replace("" + closing + closing, "" + closing).toLowerCase(Locale.ROOT));
        return ambiguous ? at + 1 : end + 1;
    }

    private boolean isDoubled(int at) {
        return at + 1 < sql.length() && sql.charAt(at + 1) == sql.charAt(at);
    }

    private int endOfQuote(int at) {
        if (sql.startsWith("'\\'", at)
                && !tokens.isEmpty()
                && tokens.get(tokens.size() - 1).equals("escape")) {
            return at + 3; // Spring Data ends each LIKE with this.
        }
        int end = sql.indexOf('\'', at + 1);
        int backslashes = 0;
        while (end - backslashes > at && sql.charAt(end - backslashes - 1) == '\\') {
            backslashes++;
        }
        ambiguous = end < 0 || backslashes % 2 == 1;
        return ambiguous ? -1 : end + 1;
    }

    private int endOfComment(int at) {
        if (sql.startsWith("/*", at)) {
            int end = sql.indexOf("*/", at + 2);
            // Some dialects nest comments, and MySQL runs those that begin with an exclamation mark.
            ambiguous = end < 0
                    || sql.substring(at + 2, end + 1).contains("/*")
                    || sql.startsWith("!", at + 2)
                    || sql.startsWith("M!", at + 2);
            return ambiguous ? -1 : end + 2;
        }
        boolean dashes = sql.startsWith("--", at);
        if (!dashes && !sql.startsWith("#", at) && !sql.startsWith("//", at)) {
            return -1;
        }
        int end = at;
        while (end < sql.length() && sql.charAt(end) != '\n' && sql.charAt(end) != '\r') {
            end++;
        }
        // After the first word, some dialects take all of these for operators, but for two dashes and a space.
        ambiguous = !tokens.isEmpty() && !(dashes && (end == at + 2 || Character.isWhitespace(sql.charAt(at + 2))));
        return ambiguous ? -1 : end;
    }
}
