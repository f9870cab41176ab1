package dev.weir.protocols.benchmark;

import dev.weir.testing.TestRedis;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.cloud.gateway.filter.ratelimit.KeyResolver;
import org.springframework.context.annotation.Bean;
import reactor.core.publisher.Mono;

/** Runs three gateways, each in a JVM of its own, and loads them in turn. The argument is the number of rounds. */
public final class GatewayBenchmark {

    private static final String ROUTE = "--spring.cloud.gateway.server.webflux.routes[0].";
    private static final int CONNECTIONS = 64;
    private static final int WARM_UP_ROUNDS = 12;
    private static final Duration TURN = Duration.ofSeconds(5);

    private GatewayBenchmark() {}

    @EnableAutoConfiguration
    static class Gateway {

        @Bean
        KeyResolver customer() {
            return exchange ->
                    Mono.justOrEmpty(exchange.getRequest().getHeaders().getFirst("X-Customer"));
        }

        public static void main(String[] args) {
            String unused = ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
                    .filter(
                            name -> name.matches(
                                    "org.*\\.(grpc|graphql|security|actuate|health|micrometer|tomcat|mvc)\\..*|.*(Observation|ClassPathWarning).*"))
                    .collect(Collectors.joining(","));
            new SpringApplicationBuilder(Gateway.class)
                    .web(WebApplicationType.REACTIVE)
                    .bannerMode(Banner.Mode.OFF)
                    .properties("spring.autoconfigure.exclude=" + unused, "server.address=127.0.0.1")
                    .run(args);
        }
    }

    /** The rates are so high that each request is allowed, and both limiters send their usual headers. */
    private enum Limiter {
        WEIR(
                "\r\nRateLimit: ",
                "--weir.limits.orders.routes=orders",
                "--weir.limits.orders.rate=1000/s",
                "--weir.limits.orders.key=caller.header('X-Customer')"),
        REDIS_RATE_LIMITER(
                "\r\nX-RateLimit-Remaining: ",
                "--weir.enabled=false",
                ROUTE + "filters[0].name=RequestRateLimiter",
                ROUTE + "filters[0].args.redis-rate-limiter.replenishRate=1000",
                ROUTE + "filters[0].args.redis-rate-limiter.burstCapacity=1000"),
        NONE("", "--weir.enabled=false");

        /** What each response must have, to show that the limiter ran. */
        final String header;

        final String settings;

        Limiter(String header, String... settings) {
            this.header = header;
            this.settings = String.join(" ", settings);
        }
    }

    public static void main(String[] args) throws IOException {
        int rounds = args.length > 0 ? Integer.parseInt(args[0]) : 9;
        Map<Limiter, Integer> ports = new EnumMap<>(Limiter.class);
        Map<Limiter, List<Double>> rates = new EnumMap<>(Limiter.class);
        List<Process> gateways = new ArrayList<>();
        try (TestRedis redis = TestRedis.start();
                Traffic traffic = new Traffic()) {
            for (Limiter limiter : Limiter.values()) {
                ports.put(limiter, TestRedis.freePort());
                gateways.add(start(limiter, ports.get(limiter), traffic.backendPort(), redis));
            }
            for (int round = -WARM_UP_ROUNDS; round < rounds; round++) {
                for (Limiter limiter : Limiter.values()) {
                    double rate = traffic.load(ports.get(limiter), CONNECTIONS, TURN, limiter.header);
                    System.out.printf("round %d, %s: %.0f requests/s%n", round, limiter, rate);
                    if (round >= 0) {
                        rates.computeIfAbsent(limiter, first -> new ArrayList<>())
                                .add(rate);
                    }
                }
            }
        } finally {
            gateways.forEach(Process::destroy);
        }
        rates.forEach((limiter, each) -> System.out.println(limiter + ": " + summary("%.0f", each)));
        List<Double> ratios = IntStream.range(0, rounds)
                .mapToObj(round -> rates.get(Limiter.WEIR).get(round)
                        / rates.get(Limiter.REDIS_RATE_LIMITER).get(round))
                .toList();
        System.out.println("Weir over RedisRateLimiter, round by round: " + summary("%.2f", ratios));
    }

    private static Process start(Limiter limiter, int port, int backendPort, TestRedis redis) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xms512m",
                "-Xmx512m",
                "-cp",
                System.getProperty("java.class.path"),
                Gateway.class.getName(),
                "--server.port=" + port,
                ROUTE + "id=orders",
                ROUTE + "uri=http://127.0.0.1:" + backendPort,
                ROUTE + "predicates[0]=Path=/orders/**"));
        Stream.of(redis.properties()).forEach(property -> command.add("--" + property));
        command.addAll(List.of(limiter.settings.split(" ", -1)));
        Process gateway = new ProcessBuilder(command).inheritIO().start();
        Awaitility.await().atMost(Duration.ofMinutes(1)).ignoreExceptions().until(() -> {
            new Socket(InetAddress.getLoopbackAddress(), port).close();
            return true;
        });
        return gateway;
    }

    private static String summary(String format, List<Double> values) {
        List<String> sorted = values.stream().sorted().map(format::formatted).toList();
        return "median %s, from %s to %s"
                .formatted(sorted.get(sorted.size() / 2), sorted.get(0), sorted.get(sorted.size() - 1));
    }
}
