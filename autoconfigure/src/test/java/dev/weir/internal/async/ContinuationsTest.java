package dev.weir.internal.async;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.context.ContextRegistry;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Phaser;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.core.task.TaskDecorator;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.core.context.SecurityContextHolder;

class ContinuationsTest {

    @AfterEach
    void signOut() {
        SecurityContextHolder.clearContext();
    }

    @Test
    void stepsThatRunSideBySideEachGetTheSecurityContextAndLeaveNoneBehind() throws Exception {
        List<CompletableFuture<String>> afterwards = List.of(new CompletableFuture<>(), new CompletableFuture<>());
        ThreadLocal<Integer> step = new ThreadLocal<>();
        Phaser bothRunning = new Phaser(2);
        TaskDecorator outermost = task -> () -> {
            try {
                task.run();
                afterwards.get(step.get()).complete(signedIn());
            } catch (RuntimeException failure) {
                afterwards.get(step.get()).completeExceptionally(failure);
            }
        };
        SecurityContextHolder.getContext().setAuthentication(new TestingAuthenticationToken("ann", ""));

        try (Continuations continuations = new Continuations(List.of(outermost), task -> task)) {
            Executor executor = continuations.capture();
            List<CompletableFuture<String>> during = Stream.of(0, 1)
                    .map(index -> CompletableFuture.supplyAsync(
                            () -> {
                                step.set(index);
                                bothRunning.arriveAndAwaitAdvance();
                                if (index == 1) {
                                    afterwards.get(0).join();
                                }
                                return signedIn();
                            },
                            executor))
                    .toList();

            for (int index = 0; index < 2; index++) {
                assertThat(during.get(index).get(60, TimeUnit.SECONDS)).isEqualTo("ann");
                assertThat(afterwards.get(index).get(60, TimeUnit.SECONDS)).isEqualTo("nobody");
            }
        }
    }

    @Test
    void aThreadDoesNotKeepTheTenantOfTheCallerWhoStartedIt() {
        ThreadLocal<String> tenant = new InheritableThreadLocal<>();
        try (Continuations continuations = new Continuations(List.of(), task -> task)) {
            Executor ofNoTenant = continuations.capture();
            tenant.set("acme");

            assertThat(CompletableFuture.supplyAsync(tenant::get, ofNoTenant).join())
                    .isNull();
        } finally {
            tenant.remove();
        }
    }

    @Test
    void aRegisteredThreadLocalNeedsNoDecorator() {
        ThreadLocal<String> tenant = new ThreadLocal<>();
        ContextRegistry.getInstance().registerThreadLocalAccessor("tenant", tenant);
        try (Continuations continuations = new Continuations(List.of(), task -> task)) {
            tenant.set("acme");
            Executor ofAcme = continuations.capture();
            tenant.remove();

            assertThat(CompletableFuture.supplyAsync(tenant::get, ofAcme).join())
                    .isEqualTo("acme");
            assertThat(CompletableFuture.supplyAsync(tenant::get, continuations.capture())
                            .join())
                    .isNull();
        } finally {
            ContextRegistry.getInstance().removeThreadLocalAccessor("tenant");
        }
    }

    private static String signedIn() {
        var authentication = SecurityContextHolder.getContext().getAuthentication();
        return authentication == null ? "nobody" : authentication.getName();
    }
}
