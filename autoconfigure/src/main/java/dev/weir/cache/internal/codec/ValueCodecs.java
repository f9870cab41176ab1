package dev.weir.cache.internal.codec;

import dev.weir.cache.CacheCodec;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.core.ResolvableType;
import org.springframework.util.DigestUtils;

/** Makes the codec for each declared type, once. There are as many as the application's code declares types. */
public final class ValueCodecs {

    /** The version of the stored format. It begins every entry and is part of every shape. */
    public static final int FORMAT = 1;

    private final Map<Class<?>, CacheCodec<?>> plugged = new HashMap<>();
    private final Map<String, ValueCodec> byType = new ConcurrentHashMap<>();

    public ValueCodecs(Collection<? extends CacheCodec<?>> codecs) {
        for (CacheCodec<?> codec : codecs) {
            CacheCodec<?> other = plugged.put(codec.type(), codec);
            if (other != null) {
                throw new IllegalStateException("Two CacheCodec beans store "
                        + codec.type().getName() + ": " + other.getClass().getName() + " and "
                        + codec.getClass().getName() + ". Remove one.");
            }
        }
    }

    /**
     * Returns the codec for a declared type.
     *
     * @throws IllegalArgumentException if its values cannot be read back; the message says why, and the fix
     */
    public ValueCodec of(ResolvableType declared) {
        ResolvableType type = Types.plain(declared);
        return byType.computeIfAbsent(type.toString(), name -> compile(type));
    }

    private ValueCodec compile(ResolvableType type) {
        if (type.toClass() == Object.class && !plugged.containsKey(Object.class)) {
            throw new IllegalArgumentException("the value is declared as Object or as an unresolved type variable,"
                    + " which does not say what class to read back; declare the real type");
        }
        try {
            FormBuilder builder = new FormBuilder(plugged);
            Form form = builder.form(type);
            byte[] description = (FORMAT + " " + builder.description()).getBytes(StandardCharsets.UTF_8);
            return new ValueCodec(form, DigestUtils.md5DigestAsHex(description).substring(0, 16));
        } catch (UnfitException unfit) {
            throw new IllegalArgumentException("the " + unfit.getMessage(), unfit);
        }
    }
}
