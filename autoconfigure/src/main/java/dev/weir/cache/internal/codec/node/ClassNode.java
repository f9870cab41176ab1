package dev.weir.cache.internal.codec.node;

import dev.weir.cache.internal.codec.UnfitException;
import dev.weir.cache.internal.codec.type.Fields;
import dev.weir.cache.internal.codec.type.LazyLoading;
import dev.weir.internal.key.Equality;
import java.lang.reflect.Field;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;
import org.springframework.util.ReflectionUtils;

/** An instance of an ordinary class, as its fields. */
final class ClassNode extends NodeCodec {
    private final List<Field> stored;
    private final List<Field> transients;
    private final boolean hasOwnEquals;
    private final boolean isPlainData;
    private final Supplier<Object> blank;

    /** Takes accessible fields. */
    ClassNode(Class<?> type, List<Field> stored, List<Field> transients) {
        super("class", type, structureOf(stored), Fields.areUnchangeable(stored, transients));
        this.stored = stored;
        this.transients = transients;
        this.hasOwnEquals = Equality.isOwn(type);
        this.isPlainData = TrustedClasses.isPlainData(type.getName());
        this.blank = Fields.instantiator(type, !transients.isEmpty());
    }

    @Override
    public @Nullable Object[] parts(Object value, Writing writing) {
        @Nullable Object[] parts = new Object[stored.size()];
        for (int i = 0; i < parts.length; i++) {
            try {
                LazyLoading.requireLoaded(value, stored.get(i).getName());
            } catch (UnfitException unfit) {
                throw unfit.within(step(i));
            }
            parts[i] = ReflectionUtils.getField(stored.get(i), value);
        }
        return parts;
    }

    @Override
    public Shell allocate(int count) {
        Assert.isTrue(count == stored.size(), "The number of fields differs");
        Object instance = blank.get();
        return new Shell(instance, parts -> {
            for (int i = 0; i < parts.length; i++) {
                ReflectionUtils.setField(stored.get(i), instance, parts[i]);
            }
        });
    }

    @Override
    public boolean hasOwnHashCode() {
        return hasOwnEquals;
    }

    /** An application's class often leaves a back reference out, but a {@code Pair} or a JSON tree does not. */
    @Override
    public boolean hashesByStructure() {
        return hasOwnEquals && isPlainData;
    }

    @Override
    public String step(int part) {
        return "." + stored.get(part).getName();
    }

    @Override
    public void verify(Object original, @Nullable Object[] parts, Object built) {
        transients.forEach(field -> Fields.requireSameTransient(field, original, built));
    }
}
