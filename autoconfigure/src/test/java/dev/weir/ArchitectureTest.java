package dev.weir;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.domain.JavaPackage;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.dependencies.SliceAssignment;
import com.tngtech.archunit.library.dependencies.SliceIdentifier;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArchitectureTest {

    private static final JavaClasses WEIR = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("dev.weir");

    /** Packages that are joined by {@code |} are of one rank, and may not use one another. */
    @ParameterizedTest(name = "{0}: {1}")
    @CsvSource({
        "dev.weir, internal < limit|cache|geo|keyspace < web|actuate < protocols < autoconfigure",
        "dev.weir.internal, kotlin < config|key|async|embedded < caller|stats < aop|redis < expression",
        "dev.weir.internal.redis, connection < topology < dispatch < lettuce",
        "dev.weir.cache.internal, codec < model < local < remote < tx < core|parent < aop|api|spring|database",
        "dev.weir.cache.internal.codec, type < node < graph < json",
        "dev.weir.limit.internal, rate < model < decision < store < engine|override < registry < admission < aop|api",
        "dev.weir.limit.internal.store, memory < redis < prefetch",
        "dev.weir.autoconfigure.internal, settings < boot|check",
        "dev.weir.actuate.internal, console|nodes",
        "dev.weir.web.internal, caller < servlet < reactive",
        "dev.weir.protocols.internal, client|gateway|graphql|grpc|stomp"
    })
    void aPackageUsesOnlyThoseToItsLeft(String parent, String layers) {
        List<String> above = new ArrayList<>(List.of(layers.split(" < |\\|", -1)));
        assertThat(WEIR.getPackage(parent).getSubpackages())
                .extracting(JavaPackage::getRelativeName)
                .containsExactlyInAnyOrderElementsOf(above);

        for (String rank : layers.split(" < ", -1)) {
            List<String> peers = List.of(rank.split("\\|", -1));
            for (String layer : peers) {
                Stream<String> forbidden = above.stream().filter(other -> !other.equals(layer));
                forbid(parent + "." + layer + "..", forbidden.map(other -> parent + "." + other + ".."));
            }
            above.removeAll(peers);
        }
    }

    @ParameterizedTest(name = "{0} does not use {1}")
    @CsvSource({
        "dev.weir.web.., dev.weir.cache.. dev.weir.geo.. dev.weir.keyspace.. dev.weir.internal.redis..",
        "dev.weir.actuate.., dev.weir.internal.aop dev.weir.internal.expression",
        "dev.weir.internal.redis.., dev.weir.internal.config dev.weir.internal.key",
        "dev.weir.internal.aop, dev.weir.internal.key",
        "dev.weir.internal.expression, dev.weir.internal.key dev.weir.internal.redis..",
        "dev.weir.cache.internal.a*, dev.weir.cache.internal.remote dev.weir.internal.redis..",
        "dev.weir.cache.internal.spring, dev.weir.cache.internal.remote dev.weir.internal.redis..",
        "dev.weir.limit.internal.a*, dev.weir.limit.internal.store.. dev.weir.internal.redis.."
    })
    void aPackageDoesNotSkipALayer(String user, String forbidden) {
        forbid(user, Stream.of(forbidden.split(" ", -1)));
    }

    @Test
    void onlyTheWiringSeesBehindTheGateway() {
        noClasses()
                .that()
                .resideOutsideOfPackages("dev.weir.internal.redis.*..", "dev.weir.autoconfigure..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("dev.weir.internal.redis.*..")
                .check(WEIR);
    }

    @Test
    void noInternalPackagesFormACycle() {
        assertNoCycles(JavaClass::getPackageName);
    }

    @Test
    void noInternalFilesFormACycle() {
        assertNoCycles(type -> type.getName().replaceFirst("\\$.*", ""));
    }

    @Test
    void everyPackageIsNullMarked() {
        assertThat(WEIR).allMatch(type -> type.getPackage().isAnnotatedWith(NullMarked.class));
    }

    @Test
    void theApiShowsNoInternalType() {
        assertThat(WEIR.stream()
                        .filter(type -> isOffered(type) && type.getModifiers().contains(JavaModifier.PUBLIC))
                        .flatMap(type -> type.getCodeUnits().stream())
                        .filter(unit -> unit.getModifiers().contains(JavaModifier.PUBLIC))
                        .flatMap(unit -> unit.getAllInvolvedRawTypes().stream()))
                .isNotEmpty()
                .allMatch(ArchitectureTest::isOffered);
    }

    private static void forbid(String user, Stream<String> packages) {
        noClasses()
                .that()
                .resideInAPackage(user)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(packages.toArray(String[]::new))
                .check(WEIR);
    }

    /** The API is left out: {@code Limit.of} must make the internal class that implements it. */
    private static void assertNoCycles(Function<JavaClass, String> unit) {
        SliceAssignment units = new SliceAssignment() {
            @Override
            public SliceIdentifier getIdentifierOf(JavaClass type) {
                boolean internal = type.getPackageName().startsWith("dev.weir") && !isOffered(type);
                return internal ? SliceIdentifier.of(unit.apply(type)) : SliceIdentifier.ignore();
            }

            @Override
            public String getDescription() {
                return "internal code";
            }
        };
        slices().assignedFrom(units).should().beFreeOfCycles().check(WEIR);
    }

    private static boolean isOffered(JavaClass type) {
        return !type.getPackageName().contains(".internal");
    }
}
