package dev.weir.autoconfigure.internal.check;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code .ci/outside-install} tries the same on real applications. */
class BootVersionCheckTest {

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            3.5.16   | weir-spring-boot-starter  | Replace it with dev.weir:weir-spring-boot3-starter
            4.0.0-M1 | weir-spring-boot3-starter | Replace it with dev.weir:weir-spring-boot-starter
            3.4.13   | weir-spring-boot3-starter | needs Spring Boot 3.5 or later
            2.7.18   | weir-spring-boot-starter  | needs Spring Boot 3.5 or later
            4.2.0    | weir-spring-boot-starter weir-spring-boot3-starter | and keep dev.weir:weir-spring-boot-starter
            3.5.0    | weir-spring-boot-starter weir-spring-boot3-starter | and keep dev.weir:weir-spring-boot3-starter
            """)
    void aMismatchNamesWeirTheVersionAndTheFix(String boot, String starters, String fix) {
        assertThat(BootVersionCheck.mismatch(boot, Set.of(starters.split(" ", -1))))
                .startsWith("Weir")
                .contains(boot, fix);
    }

    @ParameterizedTest
    @CsvSource({
        "3.5.0, weir-spring-boot3-starter",
        "4.1.3, weir-spring-boot-starter",
        "10.0.0, weir-spring-boot-starter"
    })
    void theRightStarterPasses(String boot, String starter) {
        assertThat(BootVersionCheck.mismatch(boot, Set.of(starter))).isNull();
    }
}
