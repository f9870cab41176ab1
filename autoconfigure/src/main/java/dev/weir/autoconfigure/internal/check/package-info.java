/** Start-up checks of the application as a whole, and how their mistakes are shown. */
@NullMarked
package dev.weir.autoconfigure.internal.check;

import org.jspecify.annotations.NullMarked;
