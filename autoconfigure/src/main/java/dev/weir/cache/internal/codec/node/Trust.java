package dev.weir.cache.internal.codec.node;

/**
 * All that reading a value can do with {@link TrustedClasses}: ask for a class. No method initialises it, and each
 * throws {@code UnfitException} if it is not trusted for that use.
 */
public interface Trust {
    /** A class whose code may run. */
    Class<?> toBuild(String name);

    /** A class that is itself the value. */
    Class<?> toName(String name);

    /** An interface that may get a proxy, which initialises the types of its methods' parameters. */
    Class<?> toProject(String name);
}
