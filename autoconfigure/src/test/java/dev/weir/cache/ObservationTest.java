package dev.weir.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;

/** A load is an observation under its caller's, and a hit is none. */
@Tag("redis")
class ObservationTest {
    @EnableCaching(proxyTargetClass = true)
    static class Traced {
        private final ObservationRegistry observations;

        Traced(ObservationRegistry observations) {
            this.observations = observations;
        }

        @Cached("weirs")
        public String plain(int id) {
            return Observation.createNotStarted("query", observations).observe(() -> String.valueOf(1 / id));
        }

        @Cached("weirs")
        public CompletableFuture<String> later(int id) {
            return CompletableFuture.completedFuture(plain(id));
        }

        @Cacheable("springs")
        public String spring(int id) {
            return plain(id);
        }
    }

    private final List<Observation.Context> stopped = new CopyOnWriteArrayList<>();

    private static String path(Observation.ContextView context) {
        return (context.getParentObservation() == null
                        ? ""
                        : path(context.getParentObservation().getContextView()) + " > ")
                + context.getName();
    }

    @Test
    void aLoadIsObservedAndAHitIsNot() {
        ObservationRegistry observations = ObservationRegistry.create();
        observations.observationConfig().observationHandler(new ObservationHandler<>() {
            @Override
            public boolean supportsContext(Observation.Context context) {
                return true;
            }

            @Override
            public void onStop(Observation.Context context) {
                stopped.add(context);
            }
        });
        try (App app = App.on(TestRedis.single())
                .with(Traced.class)
                .bean("observations", ObservationRegistry.class, observations)
                .properties("weir.spring-cache.enabled=true")
                .start()) {
            Traced traced = app.get(Traced.class);
            for (Runnable call : List.<Runnable>of(
                    () -> traced.plain(1), () -> traced.later(2).join(), () -> traced.spring(1))) {
                stopped.clear();
                Observation.createNotStarted("request", observations).observe(() -> {
                    call.run();
                    call.run();
                });
                assertThat(stopped)
                        .extracting(ObservationTest::path)
                        .containsExactly("request > weir.cache.load > query", "request > weir.cache.load", "request");
            }
            assertThat(stopped.get(1).getLowCardinalityKeyValue("cache").getValue())
                    .isEqualTo("springs");

            stopped.clear();
            assertThatThrownBy(() -> traced.spring(0)).isSameAs(stopped.get(1).getError());
        }
    }
}
