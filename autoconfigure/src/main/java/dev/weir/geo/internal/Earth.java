package dev.weir.geo.internal;

import dev.weir.geo.Position;
import org.springframework.data.geo.Distance;
import org.springframework.data.geo.Metrics;

/** The Earth as Redis sees it: a sphere, indexed by a grid of 2^26 cells each way. */
final class Earth {

    private static final double RADIUS_KM = 6372.797560856;

    // Redis accepts the grid's east and north edges, but puts them in a cell past the last, where no search looks.
    // These lie inside the last cell.
    private static final double LAST_LONGITUDE = 179.999999;
    private static final double LAST_LATITUDE = 85.051128;

    private Earth() {}

    static Position onGrid(Position position) {
        return Position.ofLonLat(
                Math.min(position.longitude(), LAST_LONGITUDE), Math.min(position.latitude(), LAST_LATITUDE));
    }

    /** What {@code GEODIST} answers, which cannot be asked about members in different keys. */
    static Distance between(Position a, Position b) {
        double north = Math.sin(Math.toRadians(b.latitude() - a.latitude()) / 2);
        double east = Math.sin(Math.toRadians(b.longitude() - a.longitude()) / 2);
        double haversine = north * north
                + Math.cos(Math.toRadians(a.latitude())) * Math.cos(Math.toRadians(b.latitude())) * east * east;
        double km = 2 * RADIUS_KM * Math.asin(Math.sqrt(Math.min(1, haversine)));
        return new Distance(Math.round(km * 10_000) / 10_000.0, Metrics.KILOMETERS);
    }
}
