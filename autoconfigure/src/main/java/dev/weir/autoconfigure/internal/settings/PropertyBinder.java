package dev.weir.autoconfigure.internal.settings;

import dev.weir.internal.config.Problems;
import dev.weir.internal.config.Settings;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.BindContext;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.core.convert.ConversionFailedException;
import org.springframework.core.env.Environment;
import org.springframework.util.Assert;

/** Boot's binder, made to note each bad value and go on, to strip spaces, and to refuse a duration without a unit. */
public record PropertyBinder(Environment environment, Problems problems) implements BindHandler {

    private static final String BLANK = "is blank. Give it a value, or remove it."
            + " In YAML, # starts a comment, so put an expression in quotes: \"#user\"";

    WeirProperties bindAll() {
        return binder().bindOrCreate("weir", Bindable.of(WeirProperties.class), this);
    }

    /** Reads one switch, for a condition. A mistake in it is reported when all properties are bound. */
    public static boolean isOn(Environment environment, String name, boolean byDefault) {
        return Objects.requireNonNullElse(readOne(environment, name, Boolean.class), byDefault);
    }

    public static @Nullable String text(Environment environment, String name) {
        return readOne(environment, name, String.class);
    }

    private static <T> @Nullable T readOne(Environment environment, String name, Class<T> type) {
        PropertyBinder quiet = new PropertyBinder(environment, new Problems());
        return quiet.binder().bind(name, Bindable.of(type), quiet).orElse(null);
    }

    private Binder binder() {
        return new Binder(new PropertyNames(environment, problems).respell(), this::resolve, Settings.CONVERSIONS);
    }

    private @Nullable Object resolve(@Nullable Object value) {
        if (!(value instanceof CharSequence raw)) {
            return value;
        }
        String text = environment.resolveRequiredPlaceholders(raw.toString()).strip();
        Assert.hasText(text, BLANK);
        return text;
    }

    /** An empty list, as from {@code paths: []}, counts as unset. */
    @Override
    public @Nullable Object onSuccess(
            ConfigurationPropertyName name, Bindable<?> target, BindContext context, Object result) {
        return result instanceof List<?> list && list.isEmpty() ? null : result;
    }

    @Override
    public @Nullable Object onFailure(
            ConfigurationPropertyName name, Bindable<?> target, BindContext context, Exception error) {
        if (error instanceof ConversionFailedException failed) {
            problems.add(name, Settings.explain(failed));
        } else if (target.getType().toClass() != List.class || !BLANK.equals(error.getMessage())) {
            problems.add(name, String.valueOf(error.getMessage()));
        }
        return null;
    }
}
