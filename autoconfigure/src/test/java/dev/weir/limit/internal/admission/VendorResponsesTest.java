package dev.weir.limit.internal.admission;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.http.HttpHeaders;

class VendorResponsesTest {

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            429 | Retry-After | 3                               | 3000
            503 | Retry-After | 0.25                            | 250
            200 | Retry-After | 3                               | 0
            301 | Retry-After | 3                               | 0
            429 | Retry-After | Mon, 07 Jan 2030 00:00:42 GMT   | 42000
            429 | Retry-After | Sun, 06 Jan 2030 00:00:00 GMT   | 0
            429 | Retry-After | Fri, 31 Dec 9999 23:59:59 GMT   | 600000
            429 | Retry-After | 99999999999999999999999999999   | 600000
            429 | Retry-After | -5                              | 0
            429 | Retry-After | NaN                             | 0
            429 | Retry-After | soon                            | 0
            429 | Retry-After | ''                              | 0
            200 | RateLimit   | "a";r=0;t=30                    | 30000
            200 | RateLimit   | "a";r=10;t=30                   | 0
            429 | RateLimit   | "a";r=0;t=5, "b";t=9;r=0        | 9000
            200 | RateLimit   | "a";r=0;t=5, "b";r=7;t=900      | 5000
            200 | RateLimit   | "x;r=0;t=50,";r=1;t=2           | 0
            200 | RateLimit   | "calls";r=0                     | 0
            200 | RateLimit   | limit=9, remaining=0, reset=12  | 12000
            200 | RateLimit   | limit=9, remaining=05, reset=12 | 0
            200 | RateLimit   | "a";r=0;t=1893974400            | 600000
            """)
    void aVendorsHeaderAsksForABoundedPauseOrNone(int status, String name, String value, long millis) {
        HttpHeaders headers = new HttpHeaders();
        headers.set("Date", "Mon, 07 Jan 2030 00:00:00 GMT");
        headers.set(name, value);

        assertThat(VendorResponses.pauseAskedBy(status, headers)).isEqualTo(Duration.ofMillis(millis));
    }
}
