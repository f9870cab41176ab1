package dev.weir.geo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PositionAndWithinTest {

    @Test
    void bothOrdersNameOnePosition() {
        assertThat(Position.ofLatLon(39.9, 116.4))
                .isEqualTo(Position.ofLonLat(116.4, 39.9))
                .isNotEqualTo(Position.ofLonLat(116.4, 39.8));
        assertThat(Position.ofLonLat(-0.0, -0.0)).hasSameHashCodeAs(Position.ofLonLat(0, 0));
    }

    @Test
    void swappedCoordinatesAreNamedAsSuch() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Position.ofLonLat(39.9, 116.4))
                .withMessageContainingAll("Latitude 116.4", "swapped", "ofLonLat takes longitude first");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Position.ofLatLon(116.4, 39.9))
                .withMessageContainingAll("swapped", "ofLatLon takes latitude first");
    }

    @ParameterizedTest
    @CsvSource({
        "180.001, 0, Longitude 180.001",
        "NaN, 0, Longitude NaN",
        "0, NaN, Latitude NaN",
        "120, 85.06, Latitude 85.06",
        "0, -Infinity, Latitude -Infinity"
    })
    void aCoordinateThatNoSwapWouldMendIsRefusedWithoutThatHint(double longitude, double latitude, String message) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Position.ofLonLat(longitude, latitude))
                .withMessageContaining(message)
                .withMessageNotContaining("swapped");
    }

    @ParameterizedTest
    @ValueSource(doubles = {-1, Double.NaN, Double.POSITIVE_INFINITY})
    void aRadiusMustBeARealDistance(double radius) {
        assertThatIllegalArgumentException().isThrownBy(() -> Within.km(radius)).withMessageContaining("radius");
    }

    @Test
    void aLimitMustBePositive() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Within.km(1).limit(0))
                .withMessageContaining("1 or more");
    }

    @Test
    void optionsLeaveTheOriginalAlone() {
        Within all = Within.km(1);
        assertThat(all.limit(3).farthestFirst())
                .isEqualTo(all.farthestFirst().limit(3))
                .isNotEqualTo(all);
        assertThat(all.limit()).isEmpty();
        assertThat(all.isFarthestFirst()).isFalse();
    }
}
