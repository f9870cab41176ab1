/** Reads and checks the {@code weir.*} properties. */
@NullMarked
package dev.weir.autoconfigure.internal.settings;

import org.jspecify.annotations.NullMarked;
