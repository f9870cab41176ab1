package dev.weir.internal.caller;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AddressesTest {

    @ParameterizedTest
    @CsvSource({
        "203.0.113.9, 203.0.113.9",
        "::ffff:203.0.113.9, 203.0.113.9",
        "2001:db8:1:2:3:4:5:6, 2001:db8:1:2::/64",
        "[2001:DB8:1:2::ffff], 2001:db8:1:2::/64",
        "fe80::1%eth0, fe80::/64",
        "0:0:0:0:0:0:0:1, ::/64",
        "203.0.113.2:50001, 203.0.113.2",
        "[2001:db8:1:2::7]:50001, 2001:db8:1:2::/64",
        "2001:db8:1:2:3:4:5:6:50001, 2001:db8:1:2::/64",
        "[::ffff:203.0.113.9]:443, 203.0.113.9",
        "[203.0.113.2:50001], 203.0.113.2",
        "[[2001:db8:1:2::7]:50001], 2001:db8:1:2::/64",
        "unknown:50001, unknown",
        "_hidden:_port, _hidden",
        "no:address, no:address"
    })
    void groupsIpv6ByItsNetwork(String address, String group) {
        assertThat(Addresses.group(address)).isEqualTo(group);
    }
}
