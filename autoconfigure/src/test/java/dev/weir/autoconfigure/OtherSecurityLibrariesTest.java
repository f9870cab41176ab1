package dev.weir.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cn.dev33.satoken.LoginAspect;
import dev.weir.cache.Cached;
import dev.weir.limit.RateLimitExceededException;
import dev.weir.limit.RateLimited;
import dev.weir.testing.App;
import java.util.UUID;
import org.apache.shiro.LoginAdvisor;
import org.junit.jupiter.api.Test;
import org.springframework.aop.framework.autoproxy.DefaultAdvisorAutoProxyCreator;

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

    /** Shiro's usual set-up has a proxy creator of its own, which wraps each bean in the same advisors once more. */
    static class SecondProxyCreator extends DefaultAdvisorAutoProxyCreator {
        private static final long serialVersionUID = 1L;

        SecondProxyCreator() {
            setProxyTargetClass(true);
        }
    }

    static class Door {
        @RateLimited(name = "door", rate = "2/1h")
        public void knock() {}
    }

    @Test
    void aHitDoesNotSkipSecurityBehindASecondProxyCreator() {
        try (App app = App.builder()
                .properties("weir.redis.enabled=false")
                .with(Vault.class, LoginAdvisor.class, SecondProxyCreator.class)
                .start()) {
            Vault vault = app.get(Vault.class);
            assertThat(vault.secret()).isEqualTo(vault.secret());

            app.get(LoginAdvisor.class).signedIn = false;

            assertThatThrownBy(vault::secret).isInstanceOf(SecurityException.class);
        }
    }

    @Test
    void aSecondProxyCreatorChargesNoCallTwice() {
        try (App app = App.builder()
                .properties("weir.redis.enabled=false")
                .with(Door.class, SecondProxyCreator.class)
                .start()) {
            Door door = app.get(Door.class);
            door.knock();
            door.knock();

            assertThatThrownBy(door::knock).isInstanceOf(RateLimitExceededException.class);
        }
    }
}
