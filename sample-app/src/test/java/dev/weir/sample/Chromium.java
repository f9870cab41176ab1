package dev.weir.sample;

import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.abort;

import java.io.File;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;

/** Starts the headless Chromium that is on {@code PATH}. Nothing is downloaded. */
public final class Chromium {

    private Chromium() {}

    /** Without a browser, skips the calling tests, or fails them under {@code -Dtest.browser=required}. */
    public static ChromeDriver start() {
        Optional<File> browser = onPath("chromium", "chromium-browser");
        Optional<File> driver = onPath("chromedriver");
        if (browser.isEmpty() || driver.isEmpty()) {
            String why = "A browser test needs chromium and chromedriver on PATH";
            if ("required"
                    .equalsIgnoreCase(System.getProperty("test.browser", "").strip())) {
                return fail(why + ", and test.browser=required.");
            }
            System.err.println(why + ": skipped.");
            return abort(why);
        }
        ChromeOptions options = new ChromeOptions()
                .setBinary(browser.get())
                .addArguments(
                        "--headless",
                        "--window-size=1280,1200",
                        "--disable-gpu",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync");
        if ("root".equals(System.getProperty("user.name"))) {
            options.addArguments("--no-sandbox"); // Chromium will not start as root without it.
        }
        options.setCapability("goog:loggingPrefs", Map.of("browser", "SEVERE"));
        return new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(driver.get())
                        .build(),
                options);
    }

    private static Optional<File> onPath(String... names) {
        return Pattern.compile(File.pathSeparator)
                .splitAsStream(System.getenv("PATH"))
                .flatMap(folder -> Stream.of(names).map(name -> new File(folder, name)))
                .filter(file -> file.isFile() && file.canExecute())
                .findFirst();
    }
}
