package dev.weir.internal.config;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Collects mistakes in annotations and settings, so that one message can name them all. */
public final class Problems {

    private final Set<String> found = new LinkedHashSet<>();

    /**
     * Notes a mistake.
     *
     * @param where the method or property, as the user would search for it
     * @param whatAndFix what is wrong, and how to mend it
     */
    public void add(Object where, String whatAndFix) {
        found.add(where + ": " + whatAndFix);
    }

    public void addAll(Problems others) {
        found.addAll(others.found);
    }

    /** Returns what {@code step} gives, or notes its {@link IllegalArgumentException} and returns null. */
    public <T> @Nullable T attempt(Object where, Supplier<? extends @Nullable T> step) {
        try {
            return step.get();
        } catch (IllegalArgumentException ex) {
            add(where, String.valueOf(ex.getMessage()));
            return null;
        }
    }

    public boolean isEmpty() {
        return found.isEmpty();
    }

    public void throwIfAny() {
        if (!found.isEmpty()) {
            throw new MisconfigurationException(List.copyOf(found));
        }
    }

    @Override
    public String toString() {
        return String.join("; ", found);
    }
}
