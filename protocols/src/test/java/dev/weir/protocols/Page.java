package dev.weir.protocols;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.sample.Chromium;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import org.awaitility.core.ThrowingRunnable;
import org.openqa.selenium.By;
import org.openqa.selenium.NoSuchElementException;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;

/** The console in Chromium. Each step waits until it can be taken. */
final class Page implements AutoCloseable {

    final ChromeDriver browser = Chromium.start();

    void open(URI address) {
        browser.get("about:blank");
        browser.get(address.toString());
    }

    WebElement one(String selector) {
        return browser.findElement(By.cssSelector(selector));
    }

    List<WebElement> all(String selector) {
        return browser.findElements(By.cssSelector(selector));
    }

    /** Clicks the link or button with this text. */
    void click(String within, String text) {
        eventually(() -> all(within + " :is(a, button)").stream()
                .filter(control -> control.getText().equals(text))
                .findFirst()
                .orElseThrow(() -> new NoSuchElementException(
                        text + " is not in " + one("body").getText()))
                .click());
    }

    void type(String selector, CharSequence... keys) {
        eventually(() -> {
            one(selector).clear();
            one(selector).sendKeys(keys);
        });
    }

    void press(CharSequence... keys) {
        new Actions(browser).sendKeys(keys).perform();
    }

    /** Any run of white space counts as one space. */
    void shows(String selector, String... texts) {
        eventually(() -> assertThat(one(selector).getText().replaceAll("\\s+", " "))
                .as(selector)
                .contains(texts));
    }

    /** Returns what has gone wrong in the page, apart from the answers that were errors. */
    List<String> errors() {
        return browser.manage().logs().get(LogType.BROWSER).getAll().stream()
                .map(LogEntry::getMessage)
                .filter(message -> !message.contains("Failed to load resource"))
                .toList();
    }

    static void eventually(ThrowingRunnable assertion) {
        Service.await()
                .atMost(Duration.ofSeconds(30))
                .ignoreExceptionsInstanceOf(WebDriverException.class)
                .untilAsserted(assertion);
    }

    @Override
    public void close() {
        browser.quit();
    }
}
