/** Radius search over named places: {@link dev.weir.geo.GeoIndexes}. */
@NullMarked
package dev.weir.geo;

import org.jspecify.annotations.NullMarked;
