package dev.weir.cache.internal.codec;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.weir.cache.internal.codec.node.NodeCodec;
import dev.weir.cache.internal.codec.node.TrustedClasses;
import org.junit.jupiter.api.Test;

class TrustTest {

    @Test
    void noCodeThatReadsAValueHoldsAWayToWidenTrust() {
        JavaClasses codecs = new ClassFileImporter()
                .withImportOption(new ImportOption.DoNotIncludeTests())
                .importPackagesOf(ValueCodec.class);

        assertThat(codecs.get(TrustedClasses.class).getFieldsWithTypeOfSelf())
                .extracting(field -> field.getOwner().getSimpleName())
                .containsOnly("ValueCodecs", "GraphCodec", "GraphWriter", "Writing", "View");
        assertThat(codecs.get(NodeCodec.Writing.class).getFieldsWithTypeOfSelf())
                .isEmpty();
    }
}
