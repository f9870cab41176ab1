package dev.weir.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;

class PlaygroundBrowserTest extends RunningShop {

    private static final List<String> LANES =
            List.of("#token-bucket", "#leaky-bucket", "#sliding-log", "#sliding-window", "#fixed-window");

    private static ChromeDriver browser;

    @BeforeEach
    void open() {
        if (browser == null) {
            browser = Chromium.start();
        }
        browser.executeCdpCommand("Emulation.clearDeviceMetricsOverride", Map.of());
        browser.get(url("/"));
        eventually(() -> assertThat(all("#nearby li")).isNotEmpty());
    }

    @AfterEach
    void nothingWentWrongButRefusals() {
        if (browser != null) {
            assertThat(browser.manage().logs().get(LogType.BROWSER).getAll())
                    .extracting(LogEntry::getMessage)
                    .allMatch(message -> message.contains("status of 429"));
        }
    }

    @AfterAll
    static void quit() {
        if (browser != null) {
            browser.quit();
        }
    }

    @Test
    void aBurstAndThenAStreamShowOnEveryLane() {
        one("#burst").click();

        for (String lane : LANES) {
            eventually(() -> assertThat(one(lane + " .counts").getText()).isEqualTo("5 allowed 5 refused"));
            assertThat(one(lane + " .headers").getText())
                    .contains("RateLimit-Policy: \"" + lane.substring(1) + "\";q=5;w=5");
        }

        one("#stream").click();
        for (String lane : LANES) {
            eventually(() -> {
                assertThat(Integer.parseInt(one(lane + " .counts .refused b").getText()))
                        .isGreaterThan(6);
                assertThat(all(lane + " .track .refused")).isNotEmpty();
                assertThat(one(lane + " .headers").getText()).contains("HTTP 429", "Retry-After: ");
            });
        }
        one("#stream").click();
        assertThat(one("#stream").getText()).isEqualTo("Start a steady stream");
    }

    @Test
    void theCacheCanBeFollowedByKeyboardAndTypedTextStaysText() {
        String markup = "<b>Mug</b> & <i>saucer</i>";

        press(Keys.TAB, Keys.TAB, Keys.TAB, Keys.ENTER);
        latestEventIs("loaded", "Stoneware mug");
        press(Keys.ENTER);
        latestEventIs("cached", "Stoneware mug");
        press(Keys.TAB, Keys.SPACE);
        latestEventIs("stampede", "50 callers on an empty cache, 1 load");
        press(Keys.TAB, markup, Keys.ENTER);
        latestEventIs("invalidated", markup);
        one("#read").click();
        latestEventIs("loaded", markup);

        assertThat(all("#events b, #events i")).isEmpty();
        assertThat(one(".event .time").getText()).matches("\\d+ ms");
    }

    @Test
    void aPointIsPickedByPointerOrKeyboard() {
        String atTheCentre = one("#nearby").getText();

        one("#plot").sendKeys(Keys.ARROW_LEFT, Keys.ARROW_UP);
        eventually(() -> assertThat(one("#nearby").getText()).contains(" km").isNotEqualTo(atTheCentre));

        WebElement shop = one("#shops g:not(.found)");
        String name = shop.findElement(By.tagName("title")).getDomProperty("textContent");
        new Actions(browser).moveToElement(shop).click().perform();
        eventually(() -> assertThat(one("#nearby li").getText()).contains(name));
        assertThat(all("#shops .found")).hasSameSizeAs(all("#nearby li"));
    }

    @Test
    void thePageFitsAPhone() {
        browser.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", 340, "height", 700, "deviceScaleFactor", 1, "mobile", true));
        one("[name=name]").sendKeys("W".repeat(60), Keys.ENTER);
        latestEventIs("invalidated", "WWW");

        assertThat(browser.executeScript("return document.documentElement.scrollWidth"))
                .isEqualTo(340L);
    }

    private static void latestEventIs(String kind, String text) {
        eventually(() -> {
            assertThat(one(".event .badge").getText()).isEqualTo(kind);
            assertThat(one(".event .text").getText()).contains(text);
        });
    }

    private static void press(CharSequence... keys) {
        new Actions(browser).sendKeys(keys).perform();
    }

    private static WebElement one(String selector) {
        return browser.findElement(By.cssSelector(selector));
    }

    private static List<WebElement> all(String selector) {
        return browser.findElements(By.cssSelector(selector));
    }

    private static void eventually(ThrowingRunnable assertion) {
        await().atMost(Duration.ofSeconds(60))
                .pollDelay(Duration.ZERO)
                .ignoreExceptionsInstanceOf(WebDriverException.class)
                .untilAsserted(assertion);
    }
}
