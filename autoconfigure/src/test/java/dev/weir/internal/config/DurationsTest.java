package dev.weir.internal.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DurationsTest {

    @ParameterizedTest
    @CsvSource({
        "10min, PT10M", "10 Minutes, PT10M", "10M, PT10M", "1h30m, PT1H30M", "1 hour 30 mins, PT1H30M", "2 weeks, P14D",
        "1mo, P30D", "1 year, P365D", "250us, PT0.00025S", "PT5S, PT5S", "0, PT0S", "30000000000ms, PT30000000S"
    })
    void readsDurationsAsPeopleTypeThem(String typed, Duration meaning) {
        assertThat(Durations.parse(typed)).isEqualTo(meaning);
    }

    @ParameterizedTest
    @ValueSource(strings = {"60", "1h30", "1.5h", "-5m", "m", "1 fortnight", "11 years", "9999999999y9999999999y"})
    void refusesWhatIsNoDuration(String typed) {
        assertThatIllegalArgumentException().isThrownBy(() -> Durations.parse(typed));
    }
}
