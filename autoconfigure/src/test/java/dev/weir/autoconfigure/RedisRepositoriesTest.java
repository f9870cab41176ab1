package dev.weir.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import com.example.redisstore.Baskets;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.util.ClassUtils;

@Tag("redis")
class RedisRepositoriesTest {
    private static final String OTHER_STORE = "com.example.otherstore";

    private static App startWith(String... packages) {
        Class<?>[] boots = ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
                .filter(name -> name.endsWith("RedisRepositoriesAutoConfiguration"))
                .map(name -> ClassUtils.resolveClassName(name, null))
                .toArray(Class<?>[]::new);
        return App.on(TestRedis.single())
                .customize(context -> AutoConfigurationPackages.register(context, packages))
                .autoConfigure(boots)
                .start();
    }

    @Test
    void weirsJarsDoNotTurnThemOn() {
        try (App app = startWith(OTHER_STORE)) {
            assertThat(app.context().containsBean("redisKeyValueTemplate")).isFalse();
        }
    }

    @Test
    void anApplicationThatHasOneKeepsThem() {
        try (App app = startWith(OTHER_STORE, Baskets.class.getPackageName())) {
            assertThat(app.context().getBeansOfType(Baskets.class)).hasSize(1);
        }
    }
}
