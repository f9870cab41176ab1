package dev.weir.web.internal.caller;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.internal.config.Network;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TrustedProxiesTest {

    private static final List<Network> PROXIES = Network.of("10.0.0.0/8, fd00::/8 , 192.0.2.7");

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            203.0.113.9     | 198.51.100.1                      | 203.0.113.9
            10.0.0.1        | ''                                | 10.0.0.1
            10.0.0.1        | 198.51.100.1, 203.0.113.2         | 203.0.113.2
            ::ffff:10.0.0.1 | 203.0.113.2,[fd00::1]:80,,192.0.2.7 | 203.0.113.2
            10.0.0.1        | 203.0.113.2, 192.0.2.8            | 192.0.2.8
            10.0.0.1        | 10.9.9.9, 10.0.0.2                | 10.9.9.9
            10.0.0.1        | 203.0.113.2, unknown              | unknown
                            | 203.0.113.2                       | 203.0.113.2
            """)
    void theClientIsTheRightmostAddressThatIsNoProxy(String peer, String header, String client) {
        assertThat(new TrustedProxies(PROXIES, false).client(peer, Map.of("X-Forwarded-For", List.of(header))::get))
                .isEqualTo(client);
    }

    @Test
    void theStandardHeaderIsReadWhereTheProxiesWriteThat() {
        List<String> lines =
                List.of("for=198.51.100.1", "proto=https;For=\"[2001:db8::1]:4711\";by=10.0.0.2, for=10.0.0.2");

        assertThat(new TrustedProxies(PROXIES, true).client("10.0.0.1", Map.of("Forwarded", lines)::get))
                .isEqualTo("[2001:db8::1]:4711");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "for=203.0.113.7;host=\"a,for=198.51.100.2\"",
                "host=\"a;for=198.51.100.2\";for=203.0.113.7",
                "for=203.0.113.7;host=\"a;for=198.51.100.2\"",
                "for=203.0.113.7;host=\"a\\\",for=198.51.100.2;b=\\\\\"",
                "for=198.51.100.2;host=\"left open, for=203.0.113.7;host=\"shop\""
            })
    void whatTheClientPutsInQuotesIsNoAddress(String header) {
        assertThat(new TrustedProxies(PROXIES, true).client("10.0.0.1", Map.of("Forwarded", List.of(header))::get))
                .isEqualTo("203.0.113.7");
    }
}
