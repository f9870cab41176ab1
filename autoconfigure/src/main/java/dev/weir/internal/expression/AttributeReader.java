package dev.weir.internal.expression;

import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.config.Names;
import dev.weir.internal.config.Problems;
import dev.weir.internal.config.Settings;
import java.lang.annotation.Annotation;
import java.lang.reflect.RecordComponent;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.convert.ConversionFailedException;
import org.springframework.core.convert.TypeDescriptor;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;

/**
 * Reads the attributes of one annotation, or of one group of properties. Each result is null if the attribute is unset
 * or has a mistake, which is noted.
 *
 * @param where the method or property to name in messages
 * @param method whose parameters an expression can see; null for none
 */
public record AttributeReader(
        Expressions expressions, Object where, @Nullable AdvisedMethod method, Problems problems) {

    public void mistake(String whatAndFix) {
        problems.add(where, whatAndFix);
    }

    /** Resolves an annotation's placeholders and strips its spaces. */
    public @Nullable String text(String attribute, String raw) {
        try {
            String text = expressions.resolvePlaceholders(raw).strip();
            return text.isEmpty() ? null : text;
        } catch (IllegalArgumentException ex) {
            mistake(attribute + ": " + ex.getMessage() + ". Set that property, or give a default");
            return null;
        }
    }

    /** Reads the attributes that a record of {@link Settings} has too. A blank text or an empty array is unset. */
    public <T> T settings(Annotation annotation, Class<T> type) {
        Map<String, @Nullable Object> attributes = AnnotationUtils.getAnnotationAttributes(annotation);
        Map<String, Object> values = new HashMap<>();
        for (RecordComponent setting : type.getRecordComponents()) {
            values.computeIfAbsent(
                    setting.getName(),
                    name -> setting(
                            name,
                            attributes.get(name),
                            new TypeDescriptor(new MethodParameter(setting.getAccessor(), -1))));
        }
        return Settings.of(type, values);
    }

    private @Nullable Object setting(String attribute, @Nullable Object given, TypeDescriptor type) {
        if (given instanceof String raw) {
            try {
                return Settings.CONVERSIONS.convert(text(attribute, raw), type);
            } catch (ConversionFailedException failed) {
                mistake(attribute + ": " + Settings.explain(failed));
            }
        }
        if (given instanceof String[] raws && type.isCollection()) {
            List<String> texts = Stream.of(raws)
                    .map(raw -> text(attribute, raw))
                    .filter(Objects::nonNull)
                    .toList();
            return texts.isEmpty() ? null : texts;
        }
        Object[] values = ObjectUtils.isArray(given) ? ObjectUtils.toObjectArray(given) : new Object[0];
        if (values.length > 1) {
            mistake(attribute + " takes one value");
        }
        return values.length == 0 ? null : values[0];
    }

    /** Returns the name if it is valid. */
    public @Nullable String name(@Nullable String name) {
        String invalid = name == null ? null : Names.whyInvalid(name);
        if (invalid != null) {
            mistake(invalid);
        }
        return invalid == null ? name : null;
    }

    public @Nullable Expr expression(String attribute, @Nullable String text, Expr.Stage stage) {
        String label = attribute + " \"" + text + "\"";
        return text == null
                ? null
                : expressions.parse(where + ": " + label, text, method, stage, why -> mistake(label + " " + why));
    }

    public @Nullable Expr condition(String attribute, @Nullable String text, Expr.Stage stage) {
        return asCondition(attribute, expression(attribute, text, stage));
    }

    /** Reads an expression that may also give a {@code Mono} or a future of its value. */
    public @Nullable Expr awaited(String attribute, @Nullable String text, Expr.Stage stage) {
        Expr expr = expression(attribute, text, stage);
        return expr == null ? null : expr.awaited();
    }

    public @Nullable Expr asCondition(String attribute, @Nullable Expr expr) {
        if (expr != null && !ClassUtils.isAssignable(expr.type().toClass(), Boolean.class)) {
            mistake(attribute + " \"" + expr.text() + "\" must give true or false, but gives " + expr.type());
        }
        return expr;
    }
}
