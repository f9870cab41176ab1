package dev.weir.limit;

import static dev.weir.testing.TestRedis.until;
import static java.time.Duration.ofMillis;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.limit.internal.model.LimitStats;
import dev.weir.limit.internal.registry.LimitRegistry;
import dev.weir.testing.App;
import dev.weir.testing.Relay;
import dev.weir.testing.TestRedis;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.MockConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetResetStrategy;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.EnableKafka;
import org.springframework.kafka.annotation.KafkaHandler;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.mock.MockConsumerFactory;
import reactor.core.publisher.Mono;

/** The manual's recipe for a message listener, in Spring Kafka's real container with its default error handler. */
@Tag("redis")
class KafkaListenerTest {

    private static final int RECORDS = 6;

    private final Queue<String> handled = new ConcurrentLinkedQueue<>();
    private final App.Builder containers = App.on(TestRedis.single())
            .with(Containers.class)
            .customize(context -> context.getBeanFactory().registerSingleton("handled", handled));
    private final App.Builder nodes = containers.with(Orders.class);

    /** One partition in the place of a broker. It gives a record again after a seek, as a broker does. */
    static final class Partition extends MockConsumer<String, String> {
        private static final TopicPartition ONLY = new TopicPartition("orders", 0);

        volatile long committed;

        @SuppressWarnings("deprecation") // The Kafka of Boot 3.5 has only this constructor.
        Partition() {
            super(OffsetResetStrategy.EARLIEST);
            updateBeginningOffsets(Map.of(ONLY, 0L));
            schedulePollTask(() -> rebalance(List.of(ONLY)));
        }

        @Override
        public synchronized ConsumerRecords<String, String> poll(Duration timeout) {
            long next = assignment().isEmpty() ? RECORDS : position(ONLY);
            if (next < RECORDS) {
                addRecord(new ConsumerRecord<>("orders", 0, next, null, "order " + next));
            } else {
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(5));
            }
            return super.poll(timeout);
        }

        @Override
        public synchronized void commitSync(Map<TopicPartition, OffsetAndMetadata> offsets, Duration timeout) {
            super.commitSync(offsets, timeout);
            committed = offsets.get(ONLY).offset();
        }
    }

    @EnableKafka
    static class Containers {
        @Bean
        static Partition partition() {
            return new Partition();
        }

        @Bean
        static ConcurrentKafkaListenerContainerFactory<String, String> kafkaListenerContainerFactory(
                Partition partition) {
            var factory = new ConcurrentKafkaListenerContainerFactory<String, String>();
            factory.setConsumerFactory(new MockConsumerFactory<>(() -> partition));
            return factory;
        }
    }

    static class Orders {
        @Autowired
        Queue<String> handled;

        @RateLimited(name = "mailer", rate = "20/s", capacity = "1", outbound = true)
        @KafkaListener(topics = "orders", groupId = "shop")
        void onOrder(String order) {
            handled.add(order);
        }
    }

    private void consumeOnTwoNodes(App.Builder builder) {
        try (App a = builder.start();
                App b = builder.start()) {
            until(() -> Stream.of(a, b).allMatch(node -> node.get(Partition.class).committed == RECORDS));
        }
    }

    @Test
    void everyRecordIsHandledInItsTurn() {
        long start = System.nanoTime();

        consumeOnTwoNodes(nodes);

        assertThat(handled).hasSize(2 * RECORDS);
        assertThat(Duration.ofNanos(System.nanoTime() - start))
                .isGreaterThanOrEqualTo(ofMillis(50 * (2 * RECORDS - 1)));
    }

    @Test
    void aListenerWaitsWhileItsLimitIsShutAndLosesNothing() {
        try (App operator = App.on(TestRedis.single()).start()) {
            RateLimiter mailer = operator.get(RateLimiters.class).of("mailer", Limit.of("20/s"));
            mailer.override(Limit.of("0/s"), Duration.ofHours(1));
            try (App node =
                    nodes.properties("weir.key-prefix=" + operator.prefix()).start()) {
                LimitStats stats = node.get(LimitRegistry.class).find("mailer").stats();
                until(() -> stats.count(LimitStats.Outcome.REFUSED) > 1);

                mailer.removeOverride();

                until(() -> node.get(Partition.class).committed == RECORDS);
            }
        }
        assertThat(handled).hasSize(RECORDS);
    }

    @Test
    void aListenerWithAMaxWaitOfItsOwnIsRefused() {
        consumeOnTwoNodes(nodes.properties("weir.limits.mailer.max-wait=0", "weir.limits.mailer.rate=1/1h"));

        assertThat(handled).containsExactly("order 0");
    }

    static class Vendor {
        @RateLimited(rate = "1/50ms", outbound = true)
        String send(String order) {
            return order;
        }

        @RateLimited(rate = "1/20ms", outbound = true)
        Mono<String> sendLater(String order) {
            return Mono.just(order);
        }

        @RateLimited(rate = "1/1h", outbound = true)
        void sendRarely() {}

        @RateLimited(rate = "1/1h")
        void remind() {}
    }

    static class Forwarder {
        @Autowired
        Vendor vendor;

        @Autowired
        Queue<String> handled;

        @KafkaListener(topics = "orders", groupId = "shop")
        void onOrder(String order) {
            vendor.send(order);
            vendor.sendLater(order).repeat(1).blockLast();
            try {
                vendor.remind();
                handled.add("reminded");
            } catch (RateLimitExceededException tooOften) {
                handled.add("not reminded");
            }
        }
    }

    @Test
    void anOutboundLimitThatAListenerCallsWaitsButNoOtherLimitOrCallerDoes() {
        try (App node = containers.with(Vendor.class, Forwarder.class).start()) {
            until(() -> node.get(Partition.class).committed == RECORDS);

            assertThat(handled).hasSize(RECORDS).containsOnlyOnce("reminded");
            Vendor vendor = node.get(Vendor.class);
            vendor.sendRarely();
            assertThatThrownBy(vendor::sendRarely).isInstanceOf(RateLimitExceededException.class);
        }
    }

    static class OtherListeners {
        @RateLimited(rate = "1/20ms", onRedisFailure = OnRedisFailure.DENY)
        @KafkaHandler
        CompletableFuture<String> handler() {
            return completedFuture("handled");
        }

        @RateLimited(rate = "1/1h", fallbackMethod = "park")
        @KafkaHandler
        String withFallback() {
            return "handled";
        }

        String park() {
            return "parked";
        }

        @RateLimited(rate = "1/1h", cost = "2")
        @KafkaHandler
        void neverFits() {}
    }

    @Test
    void aListenerWaitsThroughAnOutageButNotIfItHasAFallbackOrCanNeverFit() {
        try (Relay relay = Relay.to(TestRedis.single());
                App node = App.on(relay).with(OtherListeners.class).start()) {
            OtherListeners listeners = node.get(OtherListeners.class);
            assertThat(List.of(listeners.withFallback(), listeners.withFallback()))
                    .containsExactly("handled", "parked");
            assertThatThrownBy(listeners::neverFits).isInstanceOf(RateLimitExceededException.class);
            relay.cut();

            CompletableFuture<String> waiting = listeners.handler();
            LimitStats stats = node.get(LimitRegistry.class)
                    .find("other-listeners-handler")
                    .stats();
            until(() -> stats.count(LimitStats.Outcome.DEGRADED) > 0);
            relay.restore();

            assertThat(waiting.join()).isEqualTo("handled");
        }
    }
}
