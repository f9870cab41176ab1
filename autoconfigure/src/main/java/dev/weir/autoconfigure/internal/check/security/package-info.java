/** Makes sure that neither a hit nor a limit's fallback skips method security. Start at {@link SecurityFirst}. */
@NullMarked
package dev.weir.autoconfigure.internal.check.security;

import org.jspecify.annotations.NullMarked;
