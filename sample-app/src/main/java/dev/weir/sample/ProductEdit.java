package dev.weir.sample;

import static org.springframework.http.HttpStatus.BAD_REQUEST;

import java.math.BigDecimal;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.web.server.ResponseStatusException;

/** A product's form, as the visitor typed it. */
record ProductEdit(@Nullable String name, @Nullable String price) {

    private static final int LONGEST_NAME = 80;
    private static final Pattern SPACES = Pattern.compile("\\s+", Pattern.UNICODE_CHARACTER_CLASS);
    /** A third decimal is refused, as 1,250 could mean two things. */
    private static final Pattern PRICE = Pattern.compile("€? ?(\\d{1,6}(?:[.,]\\d{1,2})?) ?€?");

    Product toProduct(long id) {
        return new Product(id, checkedName(), checkedPrice());
    }

    private String checkedName() {
        String text = withPlainSpaces(name);
        if (text.codePoints().noneMatch(Character::isLetterOrDigit)) {
            throw new ResponseStatusException(BAD_REQUEST, "The name needs a letter or a digit.");
        }
        int length = text.codePointCount(0, text.length());
        if (length > LONGEST_NAME) {
            throw new ResponseStatusException(
                    BAD_REQUEST, "The name has " + length + " characters, and may have " + LONGEST_NAME + ".");
        }
        return text;
    }

    private BigDecimal checkedPrice() {
        Matcher amount = PRICE.matcher(withPlainSpaces(price));
        if (!amount.matches()) {
            throw new ResponseStatusException(
                    BAD_REQUEST, "Write the price as 12.50 or 12,50: under a million, with no thousands separator.");
        }
        return new BigDecimal(amount.group(1).replace(',', '.')).setScale(2);
    }

    private static String withPlainSpaces(@Nullable String typed) {
        return SPACES.matcher(Objects.toString(typed, "")).replaceAll(" ").strip();
    }
}
