package dev.weir.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weir.limit.MovingClock;
import dev.weir.testing.TestRedis;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Clock;
import java.util.Base64;
import java.util.UUID;
import java.util.stream.Collectors;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;

/** A whole Boot application on a real loopback server, with a clock that stands still. */
record WebServer(ConfigurableApplicationContext context) implements AutoCloseable {

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    @EnableAutoConfiguration(exclude = DataSourceAutoConfiguration.class)
    static class Base {
        @Bean
        Clock weirClock() {
            return new MovingClock();
        }
    }

    static SpringApplicationBuilder builder(WebApplicationType type, Class<?>... components) {
        return new SpringApplicationBuilder(Base.class)
                .sources(components)
                .web(type)
                .bannerMode(Banner.Mode.OFF)
                // Reactor's shared threads may still carry the class loader of a Tomcat that an earlier test stopped.
                .initializers(context -> context.setClassLoader(WebServer.class.getClassLoader()))
                .properties(TestRedis.single().properties())
                .properties(
                        "server.address=127.0.0.1",
                        "server.port=0",
                        "server.shutdown=immediate",
                        "server.max-http-request-header-size=2MB",
                        "spring.data.redis.repositories.enabled=false",
                        "spring.security.user.name=ann",
                        "spring.security.user.password=secret",
                        "weir.redis.timeout=20s",
                        "weir.key-prefix=w" + UUID.randomUUID());
    }

    /** Leaves Spring Security and the actuator out. */
    static SpringApplicationBuilder unsecured(WebApplicationType type, Class<?>... components) {
        String unused = ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
                .filter(name -> name.matches(
                        "org\\.springframework\\.boot\\.(autoconfigure\\.)?(security|actuate|health|micrometer)\\..*"))
                .collect(Collectors.joining(","));
        return builder(type, components).properties("spring.autoconfigure.exclude=" + unused);
    }

    static String basic(String user, String password) {
        return "Basic " + Base64.getEncoder().encodeToString((user + ":" + password).getBytes(UTF_8));
    }

    HttpResponse<String> get(String path, String... headers) {
        return send("GET", path, "", headers);
    }

    HttpResponse<String> send(String method, String path, String body, String... headers) {
        return send(method, path, body, HttpResponse.BodyHandlers.ofString(), headers);
    }

    /** Returns as soon as the headers have come. */
    HttpResponse<InputStream> open(String path, String... headers) {
        return send("GET", path, "", HttpResponse.BodyHandlers.ofInputStream(), headers);
    }

    String url(String path) {
        return "http://127.0.0.1:" + context.getEnvironment().getRequiredProperty("local.server.port") + path;
    }

    private <T> HttpResponse<T> send(
            String method, String path, String body, HttpResponse.BodyHandler<T> reader, String... headers) {
        HttpRequest.Builder request =
                HttpRequest.newBuilder(URI.create(url(path))).method(method, HttpRequest.BodyPublishers.ofString(body));
        if (headers.length > 0) {
            request.headers(headers);
        }
        return HTTP.sendAsync(request.build(), reader).join();
    }

    @Override
    public void close() {
        context.close();
    }
}
