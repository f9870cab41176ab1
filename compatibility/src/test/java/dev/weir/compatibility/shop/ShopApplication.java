package dev.weir.compatibility.shop;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weir.KeyConverter;
import dev.weir.cache.CacheCodec;
import dev.weir.cache.Cached;
import dev.weir.testing.ChildJvm;
import java.io.IOException;
import java.util.Locale;
import java.util.regex.Pattern;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;

/** An application that runs on a release and on today's code, so it uses only what the oldest release offers. */
@SpringBootApplication
public class ShopApplication {

    public static void main(String[] args) throws IOException {
        var context = SpringApplication.run(ShopApplication.class, args);
        ChildJvm.say(Cached.class.getProtectionDomain().getCodeSource().getLocation());
        ChildJvm.say(SpringBootVersion.getVersion());
        ChildJvm.say(context.getEnvironment().getProperty("local.server.port"));
        ChildJvm.awaitParent();
    }

    @Bean
    KeyConverter<Locale> localeKeys() {
        return KeyConverter.of(Locale.class, Locale::toLanguageTag);
    }

    @Bean
    CacheCodec<Pattern> patternCodec() {
        return new CacheCodec<>() {
            @Override
            public Class<Pattern> type() {
                return Pattern.class;
            }

            @Override
            public byte[] encode(Pattern value) {
                return value.pattern().getBytes(UTF_8);
            }

            @Override
            public Pattern decode(byte[] bytes) {
                return Pattern.compile(new String(bytes, UTF_8));
            }
        };
    }
}
