package dev.weir.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.openqa.selenium.By;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;

/** The playground, open in Chromium. The page's clock stands still too, until a test moves it. */
@Timeout(60)
@Tag("slow")
abstract class Playground extends RunningShop {

    static ChromeDriver browser;

    /** The statuses of failed requests that the console may show. */
    String expectedStatuses = "429";

    @BeforeAll
    static void startBrowser() {
        browser = Chromium.start();
        browser.executeCdpCommand(
                "Page.addScriptToEvaluateOnNewDocument",
                Map.of("source", "window.testTime = 0; performance.now = () => window.testTime;"));
    }

    @BeforeEach
    void open() {
        browser.executeCdpCommand("Emulation.clearDeviceMetricsOverride", Map.of());
        browser.executeCdpCommand("Emulation.setEmulatedMedia", Map.of("features", List.of()));
        browser.get(url("/"));
        eventually(() -> {
            assertThat(one("#results").getDomAttribute("aria-busy")).isEqualTo("false");
            assertThat(one("[name=name]").isEnabled()).isTrue();
        });
    }

    @AfterEach
    void nothingElseWentWrong() {
        browser.get("about:blank");
        assertThat(browser.manage().logs().get(LogType.BROWSER).getAll())
                .extracting(LogEntry::getMessage)
                .allMatch(message -> message.matches(".*status of (" + expectedStatuses + ") .*"));
    }

    @AfterAll
    static void quit() {
        if (browser != null) {
            browser.quit();
        }
    }

    static void movePageClock(Duration by) {
        browser.executeScript("window.testTime += arguments[0]", by.toMillis());
    }

    static void usePhone() {
        browser.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", 320, "height", 700, "deviceScaleFactor", 1, "mobile", true));
    }

    static void press(CharSequence... keys) {
        new Actions(browser).sendKeys(keys).perform();
    }

    static WebElement one(String selector) {
        return browser.findElement(By.cssSelector(selector));
    }

    static List<WebElement> all(String selector) {
        return browser.findElements(By.cssSelector(selector));
    }

    static void shows(String selector, String text) {
        eventually(() -> assertThat(one(selector).getText()).as(selector).isEqualTo(text));
    }

    static void latestEventIs(String kind, String text) {
        eventually(() -> {
            assertThat(one(".event .badge").getText()).isEqualTo(kind);
            assertThat(one(".event .text").getText()).contains(text);
        });
    }

    static void eventually(ThrowingRunnable assertion) {
        await().atMost(Duration.ofSeconds(40))
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(30))
                .ignoreExceptionsInstanceOf(WebDriverException.class)
                .untilAsserted(assertion);
    }
}
