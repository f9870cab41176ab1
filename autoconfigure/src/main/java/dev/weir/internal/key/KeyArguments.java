package dev.weir.internal.key;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Date;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.util.ReflectionUtils;

/**
 * The arguments that a call's key was made of. A method that runs later, or on another thread, may find them changed by
 * its caller. Its result then belongs to another key.
 */
public final class KeyArguments {

    public static final BooleanSupplier NEVER = () -> false;

    private KeyArguments() {}

    /** Returns a test of whether the arguments at these positions have changed since now. Once true, it stays so. */
    public static BooleanSupplier watch(KeyEncoder keys, @Nullable Object[] arguments, Collection<Integer> positions) {
        List<Object> changeable = new ArrayList<>(0);
        for (int position : positions) {
            Object argument = arguments[position];
            if (argument != null && (argument instanceof Date || !BeanUtils.isSimpleValueType(argument.getClass()))) {
                changeable.add(argument);
            }
        }
        if (changeable.isEmpty()) {
            return NEVER;
        }
        Supplier<List<Object>> states = () ->
                changeable.stream().map(argument -> stateOf(argument, keys)).toList();
        List<Object> before = states.get();
        AtomicBoolean changed = new AtomicBoolean();
        return () -> {
            changed.compareAndSet(false, !before.equals(states.get()));
            return changed.get();
        };
    }

    /** An expression may read the fields of what is no key itself. */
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
