package dev.weir.geo;

import org.springframework.data.geo.Distance;

/** A member that a search found. Weir implements this interface, and may add methods to it. */
public interface Nearby {

    /** The member's name, as it was put. */
    String member();

    /** How far the member is from the centre of the search, in the radius's unit, to four decimal places. */
    Distance distance();
}
