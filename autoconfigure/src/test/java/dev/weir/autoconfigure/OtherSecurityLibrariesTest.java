package dev.weir.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cn.dev33.satoken.LoginAspect;
import dev.weir.cache.Cached;
import dev.weir.testing.App;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class OtherSecurityLibrariesTest {

    static class Vault {
        @Cached("secrets")
        public String secret() {
            return UUID.randomUUID().toString();
        }
    }

    @Test
    void aHitDoesNotSkipTheAspectOfAnotherSecurityLibrary() {
        try (App app = App.builder()
                .properties("weir.redis.enabled=false")
                .with(Vault.class, LoginAspect.class)
                .start()) {
            Vault vault = app.get(Vault.class);
            assertThat(vault.secret()).isEqualTo(vault.secret());

            app.get(LoginAspect.class).signedIn = false;

            assertThatThrownBy(vault::secret).isInstanceOf(SecurityException.class);
        }
    }
}
