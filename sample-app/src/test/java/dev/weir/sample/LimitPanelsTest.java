package dev.weir.sample;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.openqa.selenium.Rectangle;
import org.openqa.selenium.WebElement;

/** The playground's five algorithms, and the limit that a visitor changes. */
class LimitPanelsTest extends Playground {

    private static final List<String> LANES =
            List.of("#token-bucket", "#leaky-bucket", "#sliding-log", "#sliding-window", "#fixed-window");

    @Test
    void aBurstAndThenAStreamShowOnEveryLane() {
        one("#burst").click();

        for (String lane : LANES) {
            shows(lane + " .counts", "5 allowed 5 refused");
            assertThat(one(lane + " .headers").getText())
                    .contains("RateLimit-Policy: \"" + lane.substring(1) + "\";q=5;w=5");
            assertThat(one(lane + " .why").getText()).isEmpty();
        }

        one("#stream").click();
        for (String lane : LANES) {
            eventually(() -> {
                assertThat(count(lane, "refused")).isGreaterThan(6);
                assertThat(one(lane + " .headers").getText()).contains("HTTP 429", "Retry-After: ");
            });
        }
        moveServerClock(Duration.ofSeconds(9));
        eventually(() -> assertThat(one("#leaky-bucket .why").getText())
                .matches("[6-9] passed: one leaves each second, which frees a place in its queue."));
        one("#stream").click();
        assertThat(one("#stream").getText()).isEqualTo("Start a steady stream");
    }

    @Test
    void aLaneThatAllowsMoreThanFiveInFiveSecondsSaysWhy() {
        skipTheLeakyBucket();
        moveServerClock(Duration.ofMillis(4500));
        burstUntil("5 allowed 5 refused", "#token-bucket", "#sliding-log", "#fixed-window");

        moveServerClock(Duration.ofSeconds(1));
        movePageClock(Duration.ofSeconds(1));
        burstUntil("10 allowed 10 refused", "#fixed-window");

        shows("#fixed-window .why", "10 passed within 5 s: a new window began among them, and each allows 5.");
        shows("#token-bucket .why", "6 passed within 5 s: it refills 1 a second, on top of what it still held.");
        shows("#sliding-log .counts", "5 allowed 15 refused");
        shows("#sliding-log .why", "");
    }

    @ParameterizedTest(name = "prefers-reduced-motion: {0}")
    @ValueSource(strings = {"reduce", "no-preference"})
    void marksAgreeWithCountsAndNoneHidesAnother(String motion) {
        browser.executeCdpCommand(
                "Emulation.setEmulatedMedia",
                Map.of("features", List.of(Map.of("name", "prefers-reduced-motion", "value", motion))));
        skipTheLeakyBucket();
        one("#burst").click();
        burstUntil("5 allowed 15 refused", "#sliding-log");
        movePageClock(Duration.ofMillis(750));
        burstUntil("5 allowed 25 refused", "#sliding-log");

        eventually(() -> {
            assertThat(marks("allowed")).extracting(WebElement::getText).containsExactly("5");
            assertThat(marks("refused")).extracting(WebElement::getText).containsExactly("15", "10");
            Rectangle track = one("#sliding-log .track").getRect();
            Rectangle older = marks("refused").get(0).getRect();
            Rectangle newer = marks("refused").get(1).getRect();
            assertThat(older.x + older.width).isLessThanOrEqualTo(newer.x);
            assertThat(newer.x + newer.width).isLessThanOrEqualTo(track.x + track.width);
            assertThat(older.y + older.height).isLessThanOrEqualTo(track.y + track.height);
        });

        movePageClock(Duration.ofMillis(18_500));
        shows("#sliding-log .counts", "0 allowed 10 refused");
        assertThat(marks("refused")).extracting(WebElement::getText).containsExactly("10");
    }

    @Test
    void aLimitChangesWhileTheStreamRuns() {
        one("#live-stream").click();
        livePolicyIs("q=5;w=1");

        one("[data-per-second='1']").click();
        livePolicyIs("q=1;w=1");
        shows("#live [aria-pressed=true]", "1/s");

        one("[data-per-second='5']").click();
        livePolicyIs("q=5;w=1");
        shows("#live [aria-pressed=true]", "5/s");
        assertThat(one("#live-stream").getText()).isEqualTo("Stop the stream");
    }

    @Test
    void tooManyRefusalsBanTheVisitorUntilUnbanned() {
        one("#live-stream").click();

        shows("#live-state", "You are banned. 30 s left.");
        assertThat(count("#live-lane", "allowed")).isEqualTo(5);
        eventually(() -> assertThat(one("#live-lane .headers").getText()).contains("Retry-After: 30"));

        one("#unban").click();
        shows("#live-state", "You may call 5/s.");
        shows("#live-lane .counts .allowed", "10 allowed");
    }

    @Test
    void aBanByHandSurvivesAReloadAndEndsByItself() {
        one("#ban").click();
        shows("#live-state", "You are banned. 30 s left.");

        moveServerClock(Duration.ofSeconds(29));
        browser.navigate().refresh();
        shows("#live-state", "You are banned. 1 s left.");

        moveServerClock(Duration.ofSeconds(1));
        shows("#live-state", "You may call 5/s.");
    }

    @Test
    void aBanRunsDownWhileTheApplicationGivesNoAnswer() {
        expectedStatuses = "503";
        one("#ban").click();
        shows("#live-state", "You are banned. 30 s left.");
        faults.fail("/api/live");
        faults.fail("/api/redis");
        shows("#notice", "The application is not answering. Is it still running?");

        movePageClock(Duration.ofSeconds(12));
        shows("#live-state", "You are banned. 18 s left.");
        movePageClock(Duration.ofSeconds(18));
        shows("#live-state", "You may call 5/s.");
    }

    @Test
    void anErrorGoesOnceAllAnswersAgain() {
        expectedStatuses = "503";
        faults.fail("/api/live/ban");
        one("#ban").click();
        shows("#live-note", "HTTP 503.");

        movePageClock(Duration.ofSeconds(3));

        shows("#live-note", "");
    }

    /** Its queue takes four real seconds. */
    private void skipTheLeakyBucket() {
        expectedStatuses = "429|503";
        faults.fail("/api/limits/leaky-bucket");
    }

    private static void burstUntil(String counts, String... lanes) {
        one("#burst").click();
        for (String lane : lanes) {
            shows(lane + " .counts", counts);
        }
    }

    private static void livePolicyIs(String policy) {
        eventually(() -> assertThat(one("#live-lane .headers").getText()).contains("\"live\";" + policy));
    }

    private static int count(String lane, String outcome) {
        return Integer.parseInt(one(lane + " .counts ." + outcome + " b").getText());
    }

    private static List<WebElement> marks(String outcome) {
        return all("#sliding-log .track ." + outcome + ":not(:empty)");
    }
}
