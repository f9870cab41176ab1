package dev.weir.limit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A key is hashed however deep a secret field lies in it. */
@Tag("redis")
class NestedSecretsTest {

    record Login(String user, String password) {}

    record Attempt(String shop, Login login) {}

    record Folder<T extends Comparable<T>>(T name, List<Folder<T>> children) {}

    static class Api {
        @RateLimited(rate = "1/1h", key = "#attempt")
        void nested(Attempt attempt) {}

        @RateLimited(rate = "1/1h", key = "#logins")
        void inAList(List<Login> logins) {}

        @RateLimited(rate = "1/1h", key = "{#shop, #login}")
        void listed(String shop, Login login) {}

        @RateLimited(rate = "1/1h", key = "{#shop, #login.user}")
        void part(String shop, Login login) {}

        @RateLimited(rate = "1/1h", key = "#folder")
        void recursive(Folder<String> folder) {}
    }

    @Test
    void onlyTheKeysThatHoldTheSecretAreHashed() {
        Login login = new Login("ann", "opensesame");
        try (App app = App.on(TestRedis.single()).with(Api.class).start()) {
            Api api = app.get(Api.class);

            api.nested(new Attempt("north", login));
            api.inAList(List.of(login));
            api.listed("north", login);
            api.part("north", login);
            api.recursive(new Folder<>("home", List.of()));

            assertThat(TestRedis.single().keys(app.prefix() + ":l:*"))
                    .hasSize(5)
                    .noneMatch(key -> key.contains("opensesame"))
                    .anyMatch(key -> key.contains("[north,ann]"))
                    .anyMatch(key -> key.contains("home"));
        }
    }
}
