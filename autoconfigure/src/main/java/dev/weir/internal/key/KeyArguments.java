package dev.weir.internal.key;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Date;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.util.ReflectionUtils;

/**
 * The arguments that a call's key was made of. A method that runs later, or on another thread, may find them changed by
 * its caller. Its result then belongs to another key.
 */
public final class KeyArguments {

    public static final KeyArguments NONE = new KeyArguments(List::of);

    private final Supplier<List<Object>> states;
    private final List<Object> before;
    private volatile boolean changed;

    private KeyArguments(Supplier<List<Object>> states) {
        this.states = states;
        this.before = states.get();
    }

    /** Takes note of the arguments at these positions, as they are now. */
    public static KeyArguments of(KeyEncoder keys, @Nullable Object[] arguments, Collection<Integer> positions) {
        List<Object> changeable = new ArrayList<>(0);
        for (int position : positions) {
            Object argument = arguments[position];
            if (argument != null && (argument instanceof Date || !BeanUtils.isSimpleValueType(argument.getClass()))) {
                changeable.add(argument);
            }
        }
        return changeable.isEmpty()
                ? NONE
                : new KeyArguments(() -> changeable.stream()
                        .map(argument -> stateOf(argument, keys))
                        .toList());
    }

    /** Call it as the method starts, since a change may be undone before it ends. */
    public void compare() {
        if (!before.equals(states.get())) {
            changed = true;
        }
    }

    public boolean haveChanged() {
        compare();
        return changed;
    }

    /** An argument that cannot be a key is compared by its fields, since the key expression may read those. */
    private static Object stateOf(Object argument, KeyEncoder keys) {
        return encoded(argument, keys)
                .orElseGet(() -> KeyFields.openFieldsOf(argument.getClass())
                        .map(field -> encoded(ReflectionUtils.getField(field, argument), keys))
                        .toList());
    }

    private static Optional<Object> encoded(@Nullable Object value, KeyEncoder keys) {
        try {
            return Optional.of(keys.write(value));
        } catch (RuntimeException unusableOrChanging) {
            return Optional.empty();
        }
    }
}
