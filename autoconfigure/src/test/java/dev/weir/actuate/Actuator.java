package dev.weir.actuate;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.stream.Collectors;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.boot.reactor.netty.NettyReactiveWebServerFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A Boot application on Tomcat or Netty, and an operator's HTTP client for its actuator. */
record Actuator(ConfigurableApplicationContext context) implements AutoCloseable {

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private static final String UNUSED = ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
            .filter(name -> name.matches("org\\.springframework\\.boot\\.(.*\\.)?(security|jdbc|hibernate|jpa)\\..*"))
            .collect(Collectors.joining(","));

    record Reply(int status, String body) {

        JsonNode at(String pointer) {
            return JsonMapper.shared().readTree(body).requiredAt(pointer);
        }

        String text(String pointer) {
            return at(pointer).asString();
        }
    }

    @EnableAutoConfiguration
    static class Base {

        @Bean
        @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
        NettyReactiveWebServerFactory netty() {
            return new NettyReactiveWebServerFactory();
        }
    }

    static SpringApplicationBuilder builder(WebApplicationType type, String... redis) {
        return new SpringApplicationBuilder(Base.class, Shop.class)
                .web(type)
                .bannerMode(Banner.Mode.OFF)
                .properties(redis)
                .properties(
                        "spring.autoconfigure.exclude=" + UNUSED,
                        "spring.data.redis.repositories.enabled=false",
                        "server.address=127.0.0.1",
                        "server.port=0",
                        "server.shutdown=immediate",
                        "weir.redis.timeout=20s",
                        "weir.key-prefix=o" + UUID.randomUUID());
    }

    /** Reads JSON that is written with single quotes. */
    static JsonNode json(String text) {
        return JsonMapper.shared().readTree(text.replace('\'', '"'));
    }

    <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    String prefix() {
        return context.getEnvironment().getRequiredProperty("weir.key-prefix");
    }

    Reply get(String path, String... namesAndValues) {
        return send("GET", path, namesAndValues);
    }

    Reply delete(String path, String... namesAndValues) {
        return send("DELETE", path, namesAndValues);
    }

    Reply post(String path, String... namesAndValues) {
        return send("POST", path, namesAndValues);
    }

    /** Asks for these media types, as a browser does. */
    Reply open(String path, String accept) {
        return send(request(path).header("Accept", accept));
    }

    private Reply send(String method, String path, String... namesAndValues) {
        StringJoiner query = new StringJoiner("&", "?", "").setEmptyValue("");
        for (int i = 0; i < namesAndValues.length; i += 2) {
            query.add(namesAndValues[i] + "=" + URLEncoder.encode(namesAndValues[i + 1], UTF_8));
        }
        return send(request(path + query)
                .header("Content-Type", "application/json")
                .method(method, HttpRequest.BodyPublishers.noBody()));
    }

    private HttpRequest.Builder request(String path) {
        String port = context.getEnvironment().getRequiredProperty("local.server.port");
        return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/actuator/" + path));
    }

    private static Reply send(HttpRequest.Builder request) {
        HttpResponse<String> response = HTTP.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                .join();
        return new Reply(response.statusCode(), response.body());
    }

    @Override
    public void close() {
        context.close();
    }
}
