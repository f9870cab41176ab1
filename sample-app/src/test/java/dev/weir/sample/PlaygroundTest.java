package dev.weir.sample;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.interactions.Actions;

/** The page as a whole, and its map. */
class PlaygroundTest extends Playground {

    @Test
    void everySnippetStandsInTheSource() throws IOException {
        StringBuilder source = new StringBuilder(Files.readString(Path.of("src/main/resources/application.yaml")));
        try (Stream<Path> files = Files.list(Path.of("src/main/java/dev/weir/sample"))) {
            for (Path file : files.toList()) {
                source.append(Files.readString(file));
            }
        }
        List<String> lines = all(".snippet").stream()
                .flatMap(snippet -> snippet.getText().lines())
                .toList();

        assertThat(lines).anyMatch(line -> line.contains("LEAKY_BUCKET, maxWait"));
        assertThat(source).contains(lines);
    }

    @Test
    void everyControlHasAnAccessibleName() {
        assertThat(all("button, input, [tabindex]"))
                .extracting(WebElement::getAccessibleName)
                .noneMatch(String::isBlank)
                .contains("Radius: 1.0 km");
    }

    @Test
    void thePageFitsAPhoneAndEachLaneHasItsAxis() {
        usePhone();
        one("[name=name]").sendKeys("W".repeat(60), Keys.ENTER);
        latestEventIs("invalidated", "WWW");

        assertThat(browser.executeScript("return document.documentElement.scrollWidth"))
                .isEqualTo(320L);
        assertThat(one(".event .text").getRect().width).isEqualTo(one(".event").getRect().width);
        assertThat(all("button, input, a")).allSatisfy(control -> {
            assertThat(control.getRect().height).isGreaterThanOrEqualTo(44);
            assertThat(control.getRect().width).isGreaterThanOrEqualTo(44);
        });
        assertThat(all(".lane")).hasSize(6).allSatisfy(lane -> {
            WebElement track = lane.findElement(By.className("track"));
            WebElement axis = lane.findElement(By.className("axis"));
            assertThat(axis.getText()).contains("20 s ago", "now");
            assertThat(axis.getRect().y - track.getRect().y - track.getRect().height)
                    .isBetween(-1, 1);
        });
    }

    @Test
    void theConsoleIsOneClickAwayAndShowsWhatTheVisitorChanged() {
        one("#ban").click();
        shows("#live-state", "You are banned. 30 s left.");

        browser.get(one("header a").getDomProperty("href"));

        eventually(() ->
                assertThat(one("#changes").getText()).contains("127.0.0.1", "for 30s", "LiveLimitController.ban"));
    }

    @Test
    void aPointIsPickedByPointerOrKeyboard() {
        String atTheCentre = one("#nearby").getText();

        one("#plot").sendKeys(Keys.ARROW_LEFT, Keys.ARROW_UP);
        eventually(() -> assertThat(one("#nearby").getText()).contains(" km").isNotEqualTo(atTheCentre));
        shows("#geo-note", "");

        WebElement shop = one("#shops g:not(.found)");
        String name = shop.findElement(By.tagName("title")).getDomProperty("textContent");
        new Actions(browser).moveToElement(shop).click().perform();
        eventually(() -> assertThat(one("#nearby li").getText()).contains(name));
        assertThat(all("#shops .found")).hasSameSizeAs(all("#nearby li"));
    }

    @Test
    void aRequestThatHangsShowsAsWaitingInEveryPanel() {
        List.of("/api/limits/sliding-log", "/api/live/ban", "/api/products/1", "/api/shops/near")
                .forEach(faults::hang);

        one("#read").click();
        latestEventIs("waiting", "Reading…");
        one("#radius").sendKeys(Keys.HOME);
        shows("#geo-note", "Searching…");
        one("#ban").click();
        shows("#live-note", "Changing…");
        one("#burst").click();
        shows("#sliding-log .counts", "0 allowed 0 refused 10 waiting");

        faults.clear();
        latestEventIs("loaded", "Stoneware mug");
        shows("#geo-note", "");
        assertThat(all("#nearby li")).hasSize(1);
        shows("#live-note", "");
        shows("#sliding-log .counts", "5 allowed 5 refused");
    }

    @Test
    void aRequestThatIsNeverAnsweredSaysSo() {
        faults.hang("/api/products/1");
        browser.executeScript("""
                window.deadlines = [];
                AbortSignal.timeout = () => deadlines[deadlines.push(new AbortController()) - 1].signal;""");
        one("#read").click();
        latestEventIs("waiting", "Reading…");

        browser.executeScript("deadlines.forEach(each => each.abort(new DOMException('', 'TimeoutError')))");

        latestEventIs("failed", "No answer in 10 s.");
    }

    @Test
    void aSearchThatFailedIsTriedAgain() {
        expectedStatuses = "503";
        faults.fail("/api/shops/near");
        one("#radius").sendKeys(Keys.END);
        eventually(() -> assertThat(all("#nearby li")).isEmpty());

        faults.clear();

        eventually(() -> assertThat(all("#nearby li")).hasSize(5));
    }

    @Test
    void whatFailsToLoadSaysSoAndIsTriedAgain() {
        expectedStatuses = "503";
        List.of("/api/shops", "/api/products/1/stored", "/api/redis").forEach(faults::fail);

        browser.navigate().refresh();
        shows("#map-note", "The shops did not load. HTTP 503. Trying again…");
        shows("#edit-note", "The product did not load. HTTP 503. Trying again…");
        shows("#notice", "The application is not answering. Is it still running?");
        assertThat(one("#edit button").isEnabled()).isFalse();

        faults.clear();
        List.of("#map-note", "#edit-note", "#notice").forEach(note -> shows(note, ""));
        assertThat(all("#shops g")).hasSize(40);
        assertThat(one("[name=name]").getDomProperty("value")).isEqualTo("Stoneware mug");
    }
}
