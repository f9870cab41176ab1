package dev.weir.cache.internal.codec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import dev.weir.cache.Caches;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.beans.factory.support.StaticListableBeanFactory;
import tools.jackson.databind.json.JsonMapper;

class HiddenFieldsTest {

    interface Named {
        String name();
    }

    record Login(String name, String password) implements Named {}

    record Ignored(@JsonIgnore String password) {}

    abstract static class ByField {
        @JsonIgnore
        String password;
    }

    interface ByAccessor {
        @JsonIgnore
        String password();
    }

    @JsonIgnoreProperties("password")
    interface ByClass {}

    private static final JsonVisibility PLAIN = new JsonVisibility(new MixIns(new StaticListableBeanFactory()));

    @ParameterizedTest
    @ValueSource(classes = {ByField.class, ByAccessor.class, ByClass.class})
    void aMappersMixInHidesAField(Class<?> mixIn) {
        Login login = new Login("ann", "hunter2");
        for (Class<?> target : List.of(Login.class, Named.class)) {
            DefaultListableBeanFactory beans = new DefaultListableBeanFactory();
            beans.registerSingleton(
                    "mapper", JsonMapper.builder().addMixIn(target, mixIn).build());

            assertThat(HiddenFields.withTextIn(login, new JsonVisibility(new MixIns(beans))))
                    .extracting(Field::getName)
                    .isEqualTo("password");
        }
        assertThat(HiddenFields.withTextIn(login, PLAIN)).isNull();
    }

    @Test
    @Tag("redis")
    void theApplicationsMapperKeepsAValueOutOfRedis() {
        JsonMapper mapper =
                JsonMapper.builder().addMixIn(Login.class, ByField.class).build();
        App.Builder node = App.on(TestRedis.single()).bean("mapper", JsonMapper.class, mapper);
        try (App first = node.start();
                App second = node.start()) {
            first.get(Caches.class).get("logins", Login.class).get(1, () -> new Login("ann", "hunter2"));

            assertThat(second.get(Caches.class).get("logins", Login.class).getIfPresent(1))
                    .isEmpty();
        }
    }

    @Test
    void aLargeValueIsSearchedToItsEndOrRefused() {
        List<Object> large = new ArrayList<>(Collections.nCopies(1_100_000, 7));
        large.add(new Ignored("hunter2"));

        assertThat(HiddenFields.withTextIn(large, PLAIN)).isNotNull();
        assertThatExceptionOfType(UnfitException.class)
                .isThrownBy(() -> HiddenFields.withTextIn(Collections.nCopies(Integer.MAX_VALUE, 7), PLAIN));
    }
}
