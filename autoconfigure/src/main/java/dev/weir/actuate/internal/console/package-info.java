/** The console: static files that the endpoint serves to a browser, and that use its routes as any client does. */
@NullMarked
package dev.weir.actuate.internal.console;

import org.jspecify.annotations.NullMarked;
