package dev.weir.internal.config;

import java.io.IOException;
import java.util.Arrays;
import java.util.Collection;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.ClassUtils;

/**
 * Finds the settings of a limit or a cache whose name is misspelled, and which would silently do nothing. Code may open
 * any name at any time, so a name that is not used yet is a mistake only if it is nearly another: one letter off, or
 * two in a name of ten letters. {@code enabled: true} beside its other settings marks a name as meant.
 */
public final class Misspellings {

    private static final int STRING_CONSTANT = 8;
    private static final int SHORTEST = 4;
    private static final int LONG_ENOUGH_FOR_TWO_SLIPS = 10;

    private Misspellings() {}

    /**
     * Notes each unused name that is nearly one of {@code names}, unless the code of a bean has it as a constant.
     *
     * @param group the properties that the names stand under
     * @param unused the settings of each name that nothing has used yet
     */
    public static void check(
            String group,
            Map<String, ?> unused,
            Collection<String> names,
            Collection<Class<?>> beanClasses,
            Problems problems) {
        unused.forEach((name, settings) -> {
            Map<String, Object> set = Settings.asMap(settings);
            String meant = meantBy(name, names);
            if (meant != null
                    && !(Boolean.TRUE.equals(set.get("enabled")) && set.size() > 1)
                    && !isConstantIn(beanClasses, name)) {
                problems.add(
                        group + "." + name,
                        "nothing uses this name. Did you mean '%s'? If code opens '%s' later, add 'enabled: true' to its settings"
                                .formatted(Names.printable(meant), Names.printable(name)));
            }
        });
    }

    /** Returns one of the names that is nearly this one, or null. */
    public static @Nullable String meantBy(String name, Collection<String> names) {
        return names.stream().filter(other -> isNearly(name, other)).findFirst().orElse(null);
    }

    /** Whether the code of a bean has the name, and so may open it. */
    public static boolean isConstantIn(Collection<Class<?>> beanClasses, String name) {
        return beanClasses.stream()
                .flatMap(Misspellings::textsIn)
                .anyMatch(text -> Names.ofProperty(text).equals(Names.ofProperty(name)));
    }

    private static boolean isNearly(String name, String other) {
        String a = stem(name);
        String b = stem(other);
        int length = Math.max(a.length(), b.length());
        return length >= SHORTEST
                && !a.equals(b)
                && !Names.ofProperty(name).equals(Names.ofProperty(other))
                && isWithin(length >= LONG_ENOUGH_FOR_TWO_SLIPS ? 2 : 1, a, b);
    }

    /**
     * Leaves out digits and very short words, as {@code api-v1} and {@code api-v2}, or {@code sms-us} and
     * {@code sms-uk}, are meant to differ.
     */
    private static String stem(String name) {
        return Names.kebab(name).replaceAll("\\d", "").replaceAll("\\b[a-z]{1,2}\\b|-", "");
    }

    /** A slip is a letter that is added, left out, replaced, or swapped with the next. */
    private static boolean isWithin(int slips, String a, String b) {
        int at = Arrays.mismatch(a.toCharArray(), b.toCharArray());
        if (at < 0 || slips == 0 || at == Math.min(a.length(), b.length())) {
            return at < 0 || (slips > 0 && Math.abs(a.length() - b.length()) <= slips);
        }
        boolean swapped = at + 1 < Math.min(a.length(), b.length())
                && a.charAt(at) == b.charAt(at + 1)
                && a.charAt(at + 1) == b.charAt(at);
        return isWithin(slips - 1, a.substring(at + 1), b.substring(at))
                || isWithin(slips - 1, a.substring(at), b.substring(at + 1))
                || isWithin(slips - 1, a.substring(at + 1), b.substring(at + 1))
                || (swapped && isWithin(slips - 1, a.substring(at + 2), b.substring(at + 2)));
    }

    /** Returns a class's string constants, or none if it is Spring's or has no class file. */
    private static Stream<String> textsIn(Class<?> beanClass) {
        if (beanClass.getName().startsWith("org.springframework.")) {
            return Stream.empty();
        }
        Class<?> type = ClassUtils.getUserClass(beanClass);
        try {
            ClassReader file = new ClassReader(
                    new ClassPathResource(ClassUtils.getClassFileName(type), type).getContentAsByteArray());
            char[] buffer = new char[file.getMaxStringLength()];
            return IntStream.range(1, file.getItemCount())
                    .filter(i -> file.getItem(i) > 0 && file.readByte(file.getItem(i) - 1) == STRING_CONSTANT)
                    .mapToObj(i -> String.valueOf(file.readConst(i, buffer)));
        } catch (IOException noClassFile) {
            return Stream.empty();
        }
    }
}
