package dev.weir.actuate.internal.console;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.Resource;
import org.springframework.util.MimeType;
import org.springframework.web.util.HtmlUtils;

/** Serves the console's files. As they come from the endpoint, they have its port, its path and its security. */
public abstract class Console {

    private static final Pattern FILE =
            Pattern.compile("console/files/(js/[a-z-]+\\.js|css/[a-z-]+\\.css|svg/[a-z-]+\\.svg)");
    private static final Pattern PLACEHOLDER = Pattern.compile("\\{\\{(\\w+)}}");
    private static final Map<String, String> TYPES =
            Map.of("js", "text/javascript", "css", "text/css", "svg", "image/svg+xml");

    /**
     * What the page must be told.
     *
     * @param path the endpoint's path under the actuator's
     */
    public record Settings(String path, String keyPrefix, boolean readOnly) {}

    private final Settings settings;
    private final String template;

    Console(Settings settings) {
        this.settings = settings;
        try {
            this.template =
                    new ClassPathResource("index.html", Console.class).getContentAsString(StandardCharsets.UTF_8);
        } catch (IOException missing) {
            throw new UncheckedIOException(missing);
        }
    }

    /**
     * {@code GET /console/files/{folder}/{file}}. With fewer segments, it would be one of the endpoint's own routes.
     */
    @ReadOperation(produces = "*/*")
    public WebEndpointResponse<Resource> file(
            @Selector String console, @Selector String files, @Selector String folder, @Selector String file) {
        Resource resource = new ClassPathResource(folder + "/" + file, Console.class);
        return FILE.matcher(String.join("/", console, files, folder, file)).matches() && resource.exists()
                ? new WebEndpointResponse<>(resource, MimeType.valueOf(Objects.requireNonNull(TYPES.get(folder))))
                : new WebEndpointResponse<>(WebEndpointResponse.STATUS_NOT_FOUND);
    }

    /** Takes the header and the token that Spring Security's CSRF protection wants, or empty text if it is off. */
    String page(String csrfHeader, String csrfToken) {
        Map<String, String> values = Map.of(
                // The page's address has no closing slash, so a relative link repeats its last segment.
                "endpoint",
                "./" + settings.path.replaceFirst("/+$", "").replaceFirst(".*/", ""),
                "keyPrefix",
                settings.keyPrefix,
                "access",
                settings.readOnly ? "read-only" : "unrestricted",
                "csrfHeader",
                csrfHeader,
                "csrfToken",
                csrfToken);
        return PLACEHOLDER
                .matcher(template)
                .replaceAll(found ->
                        Matcher.quoteReplacement(HtmlUtils.htmlEscape(String.valueOf(values.get(found.group(1))))));
    }
}
