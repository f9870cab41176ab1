package dev.weir.internal.key;

/** Has the name of one of the JDK's enums, and one of its constants. */
enum StandardOpenOption {
    READ
}
