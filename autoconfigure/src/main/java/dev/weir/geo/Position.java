package dev.weir.geo;

import org.jspecify.annotations.Nullable;

/**
 * A point on Earth that Redis can index, in degrees. The factory's name says which coordinate comes first: Redis and
 * GeoJSON put longitude first, most map sites latitude.
 *
 * <p>Redis cannot index the poles. The exception for a coordinate that is out of range says so if the two look swapped.
 */
public final class Position {

    private static final double MAX_LONGITUDE = 180;
    private static final double MAX_LATITUDE = 85.05112878;

    private final double longitude;
    private final double latitude;

    private Position(double longitude, double latitude) {
        // Adding zero turns -0.0 into 0.0, so that the two are equal.
        this.longitude = longitude + 0.0;
        this.latitude = latitude + 0.0;
    }

    /**
     * A position given as longitude (east, -180 to 180), then latitude (north, -85.05112878 to 85.05112878).
     *
     * @throws IllegalArgumentException if a coordinate is out of range or NaN
     */
    public static Position ofLonLat(double longitude, double latitude) {
        return checked(longitude, latitude, "ofLonLat takes longitude first");
    }

    /**
     * A position given as latitude (north, -85.05112878 to 85.05112878), then longitude (east, -180 to 180).
     *
     * @throws IllegalArgumentException if a coordinate is out of range or NaN
     */
    public static Position ofLatLon(double latitude, double longitude) {
        return checked(longitude, latitude, "ofLatLon takes latitude first");
    }

    private static Position checked(double longitude, double latitude, String order) {
        if (inRange(longitude, latitude)) {
            return new Position(longitude, latitude);
        }
        String problem = Math.abs(longitude) <= MAX_LONGITUDE
                ? "Latitude " + latitude + " is not between -85.05112878 and 85.05112878, the range Redis can index."
                : "Longitude " + longitude + " is not between -180 and 180.";
        boolean fitsSwapped = inRange(/* longitude= */ latitude, /* latitude= */ longitude);
        throw new IllegalArgumentException(
                fitsSwapped ? problem + " Are latitude and longitude swapped? Position." + order + "." : problem);
    }

    private static boolean inRange(double longitude, double latitude) {
        return Math.abs(longitude) <= MAX_LONGITUDE && Math.abs(latitude) <= MAX_LATITUDE;
    }

    /** Degrees east of Greenwich; negative to the west. */
    public double longitude() {
        return longitude;
    }

    /** Degrees north of the equator; negative to the south. */
    public double latitude() {
        return latitude;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Position that && longitude == that.longitude && latitude == that.latitude;
    }

    @Override
    public int hashCode() {
        return 31 * Double.hashCode(longitude) + Double.hashCode(latitude);
    }

    @Override
    public String toString() {
        return "Position[longitude=" + longitude + ", latitude=" + latitude + "]";
    }
}
