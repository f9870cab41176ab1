/** The workings of geo indexes. Not API. */
@NullMarked
package dev.weir.geo.internal;

import org.jspecify.annotations.NullMarked;
