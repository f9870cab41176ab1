package dev.weir.autoconfigure;

import dev.weir.internal.config.Names;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/**
 * Where a property belongs in {@link WeirProperties}.
 *
 * @param steps the way there, from {@code weir}
 * @param type the type that it binds to
 */
record PropertyShape(List<Step> steps, ResolvableType type) {

    enum Kind {
        FIELD,
        MAP_KEY,
        INDEX
    }

    record Step(Kind kind, String text) {}

    static final PropertyShape ROOT = new PropertyShape(List.of(), ResolvableType.forClass(WeirProperties.class));

    /**
     * Follows the elements of a name, or returns null if they lead nowhere.
     *
     * @param splitWords whether a field or a name may span elements, as in {@code WEIR_LIMITS_LOGIN_IP_MAX_WAIT}
     */
    @Nullable
    PropertyShape follow(List<String> elements, boolean splitWords) {
        if (elements.isEmpty()) {
            return splitWords && isGroup() ? null : this;
        }
        for (int words = 1; words <= (splitWords ? elements.size() : 1); words++) {
            PropertyShape child = child(String.join("-", elements.subList(0, words)));
            PropertyShape end =
                    child == null ? null : child.follow(elements.subList(words, elements.size()), splitWords);
            if (end != null) {
                return end;
            }
        }
        return null;
    }

    /** Returns the deepest place that the elements of a name reach. */
    PropertyShape nearest(List<String> elements) {
        PropertyShape child = elements.isEmpty() ? null : child(elements.get(0));
        return child == null ? this : child.nearest(elements.subList(1, elements.size()));
    }

    /** Returns whether this holds other properties, and no value of its own. */
    boolean isGroup() {
        return type.toClass().isRecord() || type.toClass() == Map.class;
    }

    List<String> fields() {
        return components().stream().map(field -> Names.kebab(field.getName())).toList();
    }

    private @Nullable PropertyShape child(String element) {
        if (type.toClass() == Map.class) {
            return then(Kind.MAP_KEY, element, type.getGeneric(1));
        }
        if (type.toClass() == List.class) {
            return element.matches("\\d+") ? then(Kind.INDEX, element, type.getGeneric()) : null;
        }
        for (RecordComponent field : components()) {
            if (Names.canonical(field.getName()).equals(Names.canonical(element))) {
                return then(Kind.FIELD, Names.kebab(field.getName()), ResolvableType.forType(field.getGenericType()));
            }
        }
        return null;
    }

    private List<RecordComponent> components() {
        return type.toClass().isRecord() ? Arrays.asList(type.toClass().getRecordComponents()) : List.of();
    }

    private PropertyShape then(Kind kind, String text, ResolvableType childType) {
        List<Step> longer = new ArrayList<>(steps);
        longer.add(new Step(kind, text));
        return new PropertyShape(longer, childType);
    }
}
