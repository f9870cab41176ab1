/** A Redis in a child process, for tests and trials. Not API. */
@NullMarked
package dev.weir.internal.embedded;

import org.jspecify.annotations.NullMarked;
