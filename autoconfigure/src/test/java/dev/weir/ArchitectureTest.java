package dev.weir;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.Arrays;
import java.util.stream.Stream;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArchitectureTest {

    private static final JavaClasses WEIR = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("dev.weir");

    @ParameterizedTest(name = "{0} may use {1}")
    @CsvSource({
        "limit, internal",
        "cache, internal",
        "geo, internal",
        "keyspace, internal",
        "internal.redis, ''",
        "internal.aop, ''",
        "web, limit internal.aop",
        "actuate, limit cache geo keyspace internal.redis"
    })
    void aPackageUsesOnlyWhatItMay(String user, String allowed) {
        String[] packages = Stream.concat(Stream.of(user), Arrays.stream(allowed.split(" ", -1)))
                .filter(name -> !name.isEmpty())
                .map(name -> "dev.weir." + name + "..")
                .toArray(String[]::new);

        noClasses()
                .that()
                .resideInAPackage("dev.weir." + user + "..")
                .should()
                .dependOnClassesThat(
                        resideInAPackage("dev.weir..").and(DescribedPredicate.not(resideInAnyPackage(packages))))
                .check(WEIR);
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

    private static boolean isOffered(JavaClass type) {
        return !type.getPackageName().contains(".internal");
    }
}
