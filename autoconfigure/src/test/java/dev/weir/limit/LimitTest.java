package dev.weir.limit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LimitTest {

    @ParameterizedTest
    @CsvSource({
        "100/1m, 100/1m TOKEN_BUCKET of 100",
        "100/m, 100/1m TOKEN_BUCKET of 100",
        "' 100 PER  Minute ', 100/1m TOKEN_BUCKET of 100",
        "100 / 60 S, 100/1m TOKEN_BUCKET of 100",
        "5/10s, 5/10s TOKEN_BUCKET of 5",
        "0.5/s, 1/2s TOKEN_BUCKET of 1",
        "2.50/s, 5/2s TOKEN_BUCKET of 3",
        "1_000/250ms, 1000/250ms TOKEN_BUCKET of 1000",
        "1000/day, 1000/1d FIXED_WINDOW in Z",
        "1000/24h, 1000/1d FIXED_WINDOW in Z",
        "1/7d, 1/1w FIXED_WINDOW in Z",
        "1000000000/12 months, 1000000000/12mo FIXED_WINDOW in Z",
        "5000000000/month, 5000000000/1mo FIXED_WINDOW in Z",
        "5 per Year, 5/1y FIXED_WINDOW in Z",
        "0/s, 0/1s",
        "0.0/minute, 0/1m",
        "Unlimited, unlimited"
    })
    void readsRatesAsPeopleTypeThem(String typed, String meaning) {
        assertThat(Limit.of(typed)).hasToString(meaning);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "100",
                "100/",
                "100/60",
                "/s",
                "-1/s",
                "1/0s",
                "1/M",
                "1/1M",
                "1,000/s",
                "1000000000001/s",
                "99999999999999999999/s",
                "1/367d",
                "1/2 years",
                "1/999999999999w",
                "1/fortnight",
                "2.5/day",
                "1/s;DROP"
            })
    void refusesWhatIsNoRate(String typed) {
        assertThatIllegalArgumentException().isThrownBy(() -> Limit.of(typed));
    }

    @Test
    void aCapacityMakesALongPeriodABucket() {
        assertThat(Limit.of(1000, Duration.ofDays(1)).withCapacity(50)).hasToString("1000/1d TOKEN_BUCKET of 50");
    }

    @Test
    void refusesACapacityThatCannotWork() {
        assertThatIllegalArgumentException().isThrownBy(() -> Limit.of("1/s").withCapacity(0));
        assertThatIllegalArgumentException().isThrownBy(() -> Limit.of("1/day").withCapacity(1_000_000));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Limit.of("1/s").withCapacity(5).withAlgorithm(Algorithm.SLIDING_LOG));
    }
}
