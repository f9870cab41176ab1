package dev.weir.sample;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.interactions.Actions;

/** The playground's product: its form, its cache and its limit. */
class CachePanelTest extends Playground {

    @Test
    void theCacheCanBeFollowedByKeyboardAndTypedTextStaysText() {
        String markup = "<b>Mug</b> & <i>saucer</i>";

        one("#unban").sendKeys(Keys.TAB);
        press(Keys.ENTER);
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
    void aRightToLeftNameLeavesThePriceAfterIt() {
        save("name", "ספל");
        latestEventIs("invalidated", "SQL saved ספל, €18.50");

        Object gap = browser.executeScript("""
           const name = document.querySelector('.event bdi');
           const rest = new Range();
           rest.selectNode(name.nextSibling);
           return Math.round(rest.getBoundingClientRect().left - name.getBoundingClientRect().right);""");
        assertThat(gap).isEqualTo(0L);
    }

    @Test
    void aPriceWithACommaIsSavedAsItReadsOrRefused() {
        expectedStatuses = "400";
        save("price", "12,50");
        latestEventIs("invalidated", "Stoneware mug, €12.50");

        save("price", "1,250");
        latestEventIs("failed", "Write the price as 12.50 or 12,50");
        assertThat(store.peek(1).orElseThrow().price()).isEqualTo("12.50");
    }

    @Test
    void aNameThatIsTooLongOrBlankGetsAMessageAndStaysInTheForm() {
        expectedStatuses = "400";
        save("name", "x".repeat(120));
        latestEventIs("failed", "The name has 120 characters, and may have 80.");
        assertThat(one("[name=name]").getDomProperty("value")).hasSize(120);

        save("name", "\u00a0");
        latestEventIs("failed", "The name needs a letter or a digit.");
        assertThat(store.peek(1).orElseThrow().name()).isEqualTo("Stoneware mug");
    }

    @Test
    void aSavedNameSurvivesAReloadAndAChangeOfPrice() {
        save("name", "Tin mug");
        latestEventIs("invalidated", "Tin mug, €18.50");

        open();
        save("price", "7");

        latestEventIs("invalidated", "Tin mug, €7.00");
    }

    @Test
    void atOneReadASecondTheTwentyFirstIsRefusedAsThePageSaid() {
        assertThat(one("#cache > p").getText()).contains("20 reads in any minute");

        for (int left = 19; left >= 0; left--) {
            one("#read").click();
            latestEventIs(left == 19 ? "loaded" : "cached", "(" + left + (left == 1 ? " read" : " reads") + " left)");
            moveServerClock(Duration.ofSeconds(1));
        }
        one("#read").click();

        latestEventIs("refused", "No reads are left. Try again in 40 s.");
    }

    @Test
    void aDoubleClickShowsOneLoad() {
        store.hold();
        new Actions(browser).doubleClick(one("#read")).perform();
        eventually(() -> assertThat(callersOfTheCache()).isEqualTo(2));

        store.release();

        eventually(() -> assertThat(all(".event .badge"))
                .extracting(WebElement::getText)
                .containsExactlyInAnyOrder("loaded", "cached"));
        assertThat(store.reads()).isEqualTo(1);
    }

    @Test
    void aStampedeDuringAReadCountsOnlyItsOwnLoad() {
        store.hold();
        one("#read").click();
        eventually(() -> assertThat(store.reads()).isEqualTo(1));
        one("#stampede").click();
        eventually(() -> assertThat(store.reads()).isEqualTo(2));

        store.release();

        shows(".event .text", "50 callers on an empty cache, 1 load");
    }

    private static void save(String field, String text) {
        WebElement input = one("[name=" + field + "]");
        input.clear();
        input.sendKeys(text, Keys.ENTER);
    }

    private static long callersOfTheCache() {
        return Thread.getAllStackTraces().values().stream()
                .filter(stack ->
                        Stream.of(stack).anyMatch(frame -> frame.getClassName().startsWith(Catalog.class.getName())))
                .count();
    }
}
