package dev.weir.cache.internal.codec.json;

import dev.weir.cache.CacheCodec;
import dev.weir.cache.internal.codec.UnfitException;
import dev.weir.cache.internal.codec.ValueCodec;
import dev.weir.cache.internal.codec.type.TypeCodec;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.core.ResolvableType;
import org.springframework.util.DigestUtils;

/** Makes the codec for each declared type, once. There are as many as the application's code declares types. */
public final class JsonCodecs {

    private final Map<Class<?>, CacheCodec<?>> plugged = new HashMap<>();
    private final Map<String, JsonCodec> byType = new ConcurrentHashMap<>();

    public JsonCodecs(Collection<? extends CacheCodec<?>> codecs) {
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
    public ValueCodec<Object> of(ResolvableType declared) {
        ResolvableType type = Types.plain(declared);
        return byType.computeIfAbsent(type.toString(), name -> compile(type));
    }

    private JsonCodec compile(ResolvableType type) {
        if (type.toClass() == Object.class && !plugged.containsKey(Object.class)) {
            throw new IllegalArgumentException("the value is declared as Object or as an unresolved type variable,"
                    + " which does not say what class to read back; declare the real type");
        }
        try {
            TypeCodecBuilder builder = new TypeCodecBuilder(plugged);
            TypeCodec codec = builder.codec(type);
            byte[] description = (ValueCodec.FORMAT + " " + builder.description()).getBytes(StandardCharsets.UTF_8);
            return new JsonCodec(codec, DigestUtils.md5DigestAsHex(description).substring(0, 16));
        } catch (UnfitException unfit) {
            throw new IllegalArgumentException("the " + unfit.getMessage(), unfit);
        }
    }
}
