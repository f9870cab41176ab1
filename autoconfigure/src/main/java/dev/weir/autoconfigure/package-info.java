/**
 * The auto-configurations, and nothing else. Under {@code internal}, {@code settings} binds the properties, {@code
 * boot} adjusts what Boot sets up by itself, and {@code check} has the start-up checks of the whole application.
 */
@NullMarked
package dev.weir.autoconfigure;

import org.jspecify.annotations.NullMarked;
