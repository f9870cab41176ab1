package dev.weir.web;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Assumptions;

/** Runs a script in the headless Chromium that is on {@code PATH}, on a page with an origin of its own. */
final class Browser {

    private static final Pattern RESULT = Pattern.compile("(?s)<pre>(.*)</pre>");

    private Browser() {}

    /**
     * Returns what the body of an async function returns. Without a browser it skips the calling test, or fails it under
     * {@code -Dtest.browser=required}.
     */
    static String run(String script, Path profile) throws IOException {
        byte[] page = ("<pre></pre><script>(async () => {" + script + "})().catch(String)"
                        + ".then(text => document.querySelector('pre').textContent = text)</script>")
                .getBytes(StandardCharsets.UTF_8);
        HttpServer origin = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        origin.createContext("/", exchange -> {
            exchange.getResponseHeaders().set("Content-Type", "text/html");
            exchange.sendResponseHeaders(200, page.length);
            exchange.getResponseBody().write(page);
            exchange.close();
        });
        origin.start();
        try {
            String dom = dump("http://127.0.0.1:" + origin.getAddress().getPort(), profile);
            return RESULT.matcher(dom)
                    .results()
                    .map(found -> found.group(1))
                    .findFirst()
                    .orElse(dom);
        } finally {
            origin.stop(0);
        }
    }

    /** Virtual time stands still while a request is open, so the page is dumped once the script has ended. */
    private static String dump(String url, Path profile) throws IOException {
        Process chromium;
        try {
            chromium = new ProcessBuilder(
                            "chromium",
                            "--headless",
                            "--no-sandbox",
                            "--disable-gpu",
                            "--no-first-run",
                            "--disable-background-networking",
                            "--disable-component-update",
                            "--disable-sync",
                            "--no-proxy-server",
                            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                            "--user-data-dir=" + profile,
                            "--virtual-time-budget=10000",
                            "--dump-dom",
                            url)
                    .redirectError(ProcessBuilder.Redirect.DISCARD)
                    .start();
        } catch (IOException missing) {
            Assumptions.assumeTrue(
                    "required"
                            .equalsIgnoreCase(
                                    System.getProperty("test.browser", "").strip()),
                    "There is no chromium on PATH");
            throw missing;
        }
        try (InputStream output = chromium.getInputStream()) {
            return new String(output.readAllBytes(), StandardCharsets.UTF_8);
        } finally {
            chromium.destroy();
            chromium.onExit().join();
        }
    }
}
