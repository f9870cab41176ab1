package dev.weir.cache;

/**
 * A bean that tells the cache how to store a type that it cannot store by itself, or one with a format of its own. It
 * applies to {@link #type()} as a method's value or anywhere inside one, in place of the built-in handling.
 *
 * <pre>{@code
 * class PatternCodec implements CacheCodec<Pattern> {
 *     public Class<Pattern> type() { return Pattern.class; }
 *     public byte[] encode(Pattern value) { return value.pattern().getBytes(UTF_8); }
 *     public Pattern decode(byte[] bytes) { return Pattern.compile(new String(bytes, UTF_8)); }
 * }
 * }</pre>
 *
 * <p>A value is stored only if its decoded copy {@code equals} it or, for a class with no {@code equals}, encodes to
 * the same bytes. Each local hit decodes a copy, unless {@link Cached#copy} is false. A codec must be thread-safe, and
 * never sees null. If {@link #encode} throws, the value is returned uncached. If {@link #decode} throws or returns
 * null, the entry is a miss, and is replaced.
 *
 * @param <T> the type it stores
 */
public interface CacheCodec<T> {

    /** The declared type that this codec stores. */
    Class<T> type();

    /** Turns a value into bytes. */
    byte[] encode(T value);

    /** Makes a new value from bytes that {@link #encode} gave, on this node or another. */
    T decode(byte[] bytes);

    /** Change this when the bytes change meaning: nodes with different versions never read each other's entries. */
    default int version() {
        return 1;
    }
}
