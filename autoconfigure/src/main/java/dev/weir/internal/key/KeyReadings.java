package dev.weir.internal.key;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Finds the keys that an operator may mean by one whose values lack their quotes or their types, as {@code [7,RED]}.
 */
record KeyReadings(TypeNames names) {

    /** Past this many, the remaining values are taken as they are written. */
    private static final int MOST = 32;

    private static final Pattern BARE_VALUE = Pattern.compile("(?<=^|[\\[<(,])[\\w.-]+(?=$|[\\]>),])");
    private static final Pattern DATE = Pattern.compile("\\d{4}-\\d\\d-\\d\\d");

    /** Takes an encoded key. The first reading is that key itself. */
    List<String> of(String key) {
        List<String> readings = List.of("");
        int done = 0;
        for (Matcher value = BARE_VALUE.matcher(key); value.find(); done = value.end()) {
            String before = key.substring(done, value.start());
            List<String> meanings = meaningsOf(value.group());
            if (readings.size() * meanings.size() > MOST) {
                break;
            }
            readings = readings.stream()
                    .flatMap(start -> meanings.stream().map(meaning -> start + before + meaning))
                    .toList();
        }
        String rest = key.substring(done);
        return readings.stream().map(start -> start + rest).toList();
    }

    private List<String> meaningsOf(String value) {
        Stream<String> types = DATE.matcher(value).matches()
                ? Stream.of("LocalDate")
                : names.types().filter(type -> hasConstant(type, value)).map(TypeNames::of);
        return Stream.concat(
                        Stream.of(value, KeyText.text(value)), types.map(type -> KeyText.escape(type) + "!" + value))
                .distinct()
                .toList();
    }

    private static boolean hasConstant(Class<?> type, String name) {
        return type.isEnum()
                && Stream.of(type.getEnumConstants())
                        .anyMatch(constant -> ((Enum<?>) constant).name().equals(name));
    }
}
