package dev.weir.cache.internal.codec.node;

import java.lang.reflect.Field;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.DigestUtils;

/**
 * Takes one object apart into the values that it refers to, and builds it again from them. It never looks into those
 * parts: each is a node of the graph in its turn.
 */
public abstract class NodeCodec {
    /** An instance that exists before its parts do, so that they can refer back to it. It may be filled twice. */
    public record Shell(Object instance, Consumer<@Nullable Object[]> fill) {}

    /** The writing of one value, which alone can add to what this node trusts. */
    public record Writing(TrustedClasses trusted, long maxBytes) {}

    private final String id;
    private final @Nullable Class<?> type;
    private final boolean unchangeable;

    /** @param unchangeable whether an instance is immutable as long as its parts are */
    NodeCodec(String id, boolean unchangeable) {
        this.id = id;
        this.type = null;
        this.unchangeable = unchangeable;
    }

    /** A codec of one class, whose id changes with the structure of that class. */
    NodeCodec(String kind, Class<?> type, Stream<String> structure, boolean unchangeable) {
        byte[] description = structure.collect(Collectors.joining(" ")).getBytes(StandardCharsets.UTF_8);
        this.id = kind + " " + type.getName() + " "
                + DigestUtils.md5DigestAsHex(description).substring(0, 8);
        this.type = type;
        this.unchangeable = unchangeable;
    }

    /** Returns the class that the id names. A shared codec, such as that of all plain lists, names none. */
    public final @Nullable Class<?> namedClass() {
        return type;
    }

    /** Names this codec in stored values. It is equal on two nodes only if they read the same parts the same way. */
    public final String id() {
        return id;
    }

    public final boolean isUnchangeable() {
        return unchangeable;
    }

    public abstract @Nullable Object[] parts(Object value, Writing writing);

    /** Returns null if an instance can only be made from finished parts. Such a codec overrides {@link #build}. */
    public @Nullable Shell allocate(int parts) {
        return null;
    }

    public Object build(@Nullable Object[] parts) {
        Shell shell = Objects.requireNonNull(allocate(parts.length));
        shell.fill().accept(parts);
        return shell.instance();
    }

    /** Whether building may call {@code hashCode} on a part. */
    public boolean hashes(int part) {
        return false;
    }

    /** At most how many times an instance holds a part again. Only one whose first part is bytes can. */
    public int repeats(byte[] first, int parts) {
        return 0;
    }

    /** Whether an instance's {@code hashCode} may call that of its parts. */
    public boolean hasOwnHashCode() {
        return true;
    }

    /** Whether an instance's {@code hashCode} is sure to call that of all its parts. */
    public boolean hashesByStructure() {
        return true;
    }

    /** Whether a filled shell is right. A set is not if its members' hash codes have changed since. */
    public boolean isSettled(Object built) {
        return true;
    }

    /** Names a part in a message. */
    public String step(int part) {
        return "[]";
    }

    /** Throws {@link UnfitException} if the instance that was built from these parts has lost anything. */
    public void verify(Object original, @Nullable Object[] parts, Object built) {}

    static Stream<String> structureOf(List<Field> fields) {
        return fields.stream()
                .map(field -> field.getName() + ":" + field.getGenericType().getTypeName());
    }
}
