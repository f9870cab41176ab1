package dev.weir.limit;

import static dev.weir.testing.TestRedis.until;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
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
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.mock.MockConsumerFactory;

/** The manual's recipe for a message listener, in Spring Kafka's real container with its default error handler. */
@Tag("redis")
class KafkaListenerTest {

    private static final int RECORDS = 5;

    private final Queue<String> handled = new ConcurrentLinkedQueue<>();
    private final App.Builder nodes = App.on(TestRedis.single())
            .with(Orders.class)
            .customize(context -> context.getBeanFactory().registerSingleton("handled", handled));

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
    static class Orders {
        @Autowired
        Queue<String> handled;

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

        @RateLimited(name = "mailer", rate = "20/s", capacity = "1", maxWait = "1m", outbound = true)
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
    void withMaxWaitEveryRecordIsHandledInItsTurn() {
        long start = System.nanoTime();

        consumeOnTwoNodes(nodes);

        assertThat(handled).hasSize(2 * RECORDS);
        assertThat(Duration.ofNanos(System.nanoTime() - start))
                .isGreaterThanOrEqualTo(ofMillis(50 * (2 * RECORDS - 1)));
    }

    @Test
    void withoutMaxWaitRefusedRecordsAreCommittedUnhandled() {
        consumeOnTwoNodes(nodes.properties("weir.limits.mailer.max-wait=0", "weir.limits.mailer.rate=1/1h"));

        assertThat(handled).containsExactly("order 0");
    }
}
