package dev.weir.internal.key;

import java.io.File;
import java.lang.reflect.Method;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URL;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.BitSet;
import java.util.Calendar;
import java.util.Currency;
import java.util.Date;
import java.util.List;
import java.util.Locale;
import java.util.TimeZone;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** The JDK's value types that are one piece of text in a key. */
@SuppressWarnings("JavaUtilDate") // Users' keys hold them.
final class JdkKeys {
    private record Form<T>(Class<T> type, Function<T, String> print) {
        String apply(Object value) {
            return print.apply(type.cast(value));
        }
    }

    /** A date is its instant, whichever subclass the JPA provider has chosen. */
    private static final List<Form<?>> FORMS = List.of(
            new Form<>(
                    Date.class,
                    date -> (date instanceof Timestamp exact ? exact.toInstant() : Instant.ofEpochMilli(date.getTime()))
                            .toString()),
            new Form<>(
                    Calendar.class,
                    calendar ->
                            calendar.toInstant() + "/" + calendar.getTimeZone().getID()),
            new Form<>(TimeZone.class, TimeZone::getID),
            new Form<>(Locale.class, Locale::toString),
            new Form<>(Currency.class, Currency::getCurrencyCode),
            new Form<>(Charset.class, Charset::name),
            new Form<>(URI.class, URI::toString),
            new Form<>(URL.class, URL::toExternalForm),
            new Form<>(InetAddress.class, InetAddress::getHostAddress),
            new Form<>(InetSocketAddress.class, address -> address.getHostString() + ":" + address.getPort()),
            new Form<>(Path.class, Path::toString),
            new Form<>(File.class, File::getPath),
            new Form<>(Pattern.class, pattern -> pattern.flags() + "/" + pattern.pattern()),
            new Form<>(BitSet.class, BitSet::toString),
            new Form<>(Class.class, type -> ClassUtils.getUserClass(type).getName()),
            new Form<>(Method.class, Method::toString));

    private JdkKeys() {}

    static Stream<Class<?>> types() {
        return FORMS.stream().map(Form::type);
    }

    /** Returns null unless the value is of one of these types. */
    static @Nullable String encode(Object value) {
        for (Form<?> form : FORMS) {
            if (form.type().isInstance(value)) {
                return form.type().getSimpleName() + "!" + KeyText.escape(form.apply(value));
            }
        }
        return null;
    }
}
