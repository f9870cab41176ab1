package dev.weir.cache.internal.remote;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.KeyLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BacklogTest {

    private record Script(List<InvalidationTarget> targets, CompletableFuture<Boolean> reply) {}

    private final KeyLayout layout = new KeyLayout("t");
    private final AtomicInteger pending = new AtomicInteger();
    private final List<Script> sent = new ArrayList<>();
    private final Backlog backlog = new Backlog(layout, pending, targets -> {
        Script script = new Script(targets, new CompletableFuture<>());
        sent.add(script);
        return script.reply();
    });

    private List<InvalidationTarget> keys(int count) {
        return IntStream.range(0, count)
                .mapToObj(id -> layout.entry(layout.address("rows", null, "" + id, "", List.of())))
                .toList();
    }

    @Test
    void aTargetThatIsAddedDuringItsDeliveryIsSentAgain() {
        backlog.add(keys(1));
        CompletableFuture<?> delivery = backlog.deliver();
        backlog.add(keys(1));

        sent.get(0).reply().complete(true);
        assertThat(delivery).isNotDone();
        sent.get(1).reply().complete(true);

        assertThat(delivery).isCompleted();
        assertThat(pending).hasValue(0);
    }

    @Test
    void aFailedDeliveryLosesNothing() {
        backlog.add(keys(2));
        CompletableFuture<?> delivery = backlog.deliver();

        sent.get(0).reply().completeExceptionally(new IllegalStateException());

        assertThat(delivery).isCompletedExceptionally();
        assertThat(pending).hasValue(2);
    }

    @Test
    void pastItsBoundKeysBecomeAClear() {
        backlog.add(keys(10_001));

        assertThat(backlog.deliver()).isNotDone();
        assertThat(sent.get(0).targets()).containsExactly(layout.cache("rows", null));
    }
}
