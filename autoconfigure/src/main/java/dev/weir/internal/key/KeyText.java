package dev.weir.internal.key;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.HexFormat;
import java.util.regex.Pattern;

/** Text and fractions, as {@link KeyWriter} has them in a key. */
final class KeyText {

    private static final Pattern READS_AS_LITERAL =
            Pattern.compile("|null|true|false|-?\\d+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}");

    private KeyText() {}

    /** Formats a number the same on every JDK, which {@code Double.toString} does not. */
    static String digits(double number) {
        if (!Double.isFinite(number) || number == 0) {
            return Double.toString(number);
        }
        BigDecimal exact = new BigDecimal(number);
        BigDecimal brief = exact.round(new MathContext(15));
        return (brief.doubleValue() == number ? brief : exact.round(new MathContext(17)))
                .stripTrailingZeros()
                .toString();
    }

    static String text(String text) {
        return mayReadAsLiteral(text) && READS_AS_LITERAL.matcher(text).matches() ? "'" + text + "'" : escape(text);
    }

    /** A quick test that saves most text the regular expression. */
    private static boolean mayReadAsLiteral(String text) {
        return switch (text) {
            case "", "null", "true", "false" -> true;
            default -> text.length() == 36 || (text.charAt(0) <= '9' && text.indexOf('.') < 0);
        };
    }

    static String escape(String text) {
        int plain = 0;
        while (plain < text.length() && isPlain(text.charAt(plain))) {
            plain++;
        }
        if (plain == text.length()) {
            return text;
        }
        StringBuilder out = new StringBuilder(text.length() + 16).append(text, 0, plain);
        for (int i = plain; i < text.length(); i++) {
            char c = text.charAt(i);
            if (isPlain(c)) {
                out.append(c);
            } else if (c < 0x80) {
                HexFormat.of().toHexDigits(out.append('%'), (byte) c);
            } else {
                out.append("%u").append(HexFormat.of().toHexDigits(c));
            }
        }
        return out.toString();
    }

    private static boolean isPlain(char c) {
        return (c >= 'a' && c <= 'z')
                || (c >= '0' && c <= '9')
                || (c >= 'A' && c <= 'Z')
                || ".-_:@/+=~".indexOf(c) >= 0;
    }
}
