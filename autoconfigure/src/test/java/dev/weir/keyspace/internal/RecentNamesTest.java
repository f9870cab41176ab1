package dev.weir.keyspace.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RecentNamesTest {

    @Test
    void aLongScanRemembersOnlyItsLatestNames() {
        RecentNames names = new RecentNames();

        IntStream.rangeClosed(0, RecentNames.MOST).forEach(i -> names.add("key" + i));

        assertThat(names.add("key1")).isFalse();
        assertThat(names.add("key0")).isTrue();
    }
}
