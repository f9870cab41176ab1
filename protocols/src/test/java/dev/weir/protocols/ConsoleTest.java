package dev.weir.protocols;

import static dev.weir.protocols.Page.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.limit.Algorithm;
import dev.weir.limit.Limit;
import dev.weir.limit.RateLimiters;
import dev.weir.testing.Relay;
import dev.weir.testing.TestRedis;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;
import org.springframework.boot.WebApplicationType;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;

/** The console on one node, about calls that the other has served. That other node's endpoint is read-only. */
@Timeout(90)
class ConsoleTest {

    private static final String MARKUP = "<img src=x onerror=alert(1)>";
    private static final String HEBREW = "שלום 1";

    /** The colons keep it from being hashed as a token. */
    private static final String WIDE = ("W".repeat(14) + ":").repeat(8);

    private static final String OVERRIDING = "evil" + (char) 0x202e + "gnp.exe";

    private static final String ODD_NAME = "users/by;id\\100%~2f#all";

    private static Page page;
    private static Relay relay;
    private static Service service;

    @EnableCaching
    static class Users {
        @Cacheable(ODD_NAME)
        public String find(int id) {
            return "ann";
        }
    }

    @BeforeAll
    static void start() {
        page = new Page();
        relay = Relay.to(TestRedis.single());
        service = new Service(WebApplicationType.SERVLET, Set.of(Service.Library.ACTUATOR), Shop.class, Users.class)
                .with(relay.properties())
                .with(
                        "management.endpoints.web.exposure.include=weir",
                        "weir.defaults.cache.jitter=0",
                        "weir.spring-cache.enabled=true",
                        "weir.limits.api.rate=1/1h",
                        "weir.limits.api.tiers.pro.rate=9/1h",
                        "weir.limits.api.enabled=true")
                .start(1)
                .with("management.endpoint.weir.access=unrestricted")
                .start(1);
        Shop shop = service.bean(0, Shop.class);
        List.of(MARKUP, MARKUP, MARKUP, MARKUP, HEBREW, HEBREW, OVERRIDING, WIDE)
                .forEach(key -> {
                    shop.find(key);
                    service.bean(0, RateLimiters.class).get("log-in").tryAcquire(key);
                });
        service.clock.advance(Duration.ofSeconds(90));
    }

    @BeforeEach
    void open() {
        page.browser.executeCdpCommand("Emulation.clearDeviceMetricsOverride", Map.of());
        page.open(service.url(1, "http", "/actuator/weir"));
    }

    @AfterEach
    void nothingWentWrongInThePage() {
        assertThat(page.errors()).isEmpty();
        assertThat(page.all("main img")).isEmpty();
    }

    @AfterAll
    static void stop() throws Exception {
        for (AutoCloseable each : Stream.<AutoCloseable>of(page, service, relay)
                .filter(Objects::nonNull)
                .toList()) {
            each.close();
        }
    }

    @Test
    void oneClickSaysWhetherACacheHelpsAndWhichKeysAreHotAndASecondHowOldOneIs() {
        page.shows("#pills", "Redis up", "Live from 2 nodes");
        page.click("#caches", "products");

        page.shows(".tiles", "Hit ratio 50% 50% local, 0% from Redis", "Load time saved", "4 loads of", "Set verify");
        page.shows("#hot-keys", MARKUP + " 4 " + HEBREW + " 2", "evil\\u202egnp.exe 1");
        eventually(() -> assertThat(page.one("#reads svg").getAccessibleName())
                .matches("Reads over the last 5 min, at most [1-4].*"));
        page.click("#hot-keys", MARKUP);

        page.shows(
                "#lookup",
                MARKUP + " is in Redis",
                "Age 1 min 30 s",
                "Time left 8 min 30 s",
                "Size 34 B",
                "Tags of " + MARKUP,
                "Tables product");
        assertThat(page.browser.getPageSource()).doesNotContain(Shop.VALUE);
        assertThat(page.all("#hot-keys .key"))
                .allMatch(key -> key.getCssValue("unicode-bidi").equals("isolate"));

        page.click("#hot-keys", HEBREW);
        page.shows("#lookup", HEBREW + " is in Redis");
        page.click("#lookup", "Invalidate");
        page.click("dialog", "Invalidate");
        page.shows("#lookup", "No entry was found for " + HEBREW);
        page.shows("#changes", "Invalidated " + HEBREW + " in products anonymous");
    }

    @Test
    void oneClickSaysWhoUsesALimitAndWhoIsRefusedAndAKeyIsBlockedAndResetOnlyOnceThatIsConfirmed() {
        page.click("#limits", "log-in");
        page.shows("#most-used", MARKUP + " 2", HEBREW + " 2");
        page.shows("#most-refused", MARKUP + " 2");
        page.click("#most-refused", MARKUP);
        page.shows("#lookup", MARKUP + " would be refused now", "Permits left 0 of 2");

        page.click("#lookup", "Reset");
        page.shows("dialog", "Reset " + MARKUP + " in log-in?");
        page.click("dialog", "Cancel");
        assertThat(service.limiter("log-in").peek(MARKUP).remaining()).isZero();

        page.click("#lookup", "Block");
        page.type("dialog input", "soon", Keys.ENTER);
        page.shows("dialog", "Nothing was changed", "'soon' is not a duration");
        page.type("dialog input", "2h", Keys.ENTER);
        page.shows("#blocked", MARKUP + " in 2 h");
        assertThat(service.limiter("log-in").peek(MARKUP).blocked()).isTrue();

        page.click("#blocked", "Unblock");
        page.click("dialog", "Unblock");
        page.shows("#lookup", "would be allowed now", "Permits left 2 of 2");
        page.click("nav", "Changes");
        page.shows("#by-operators", "Reset " + MARKUP + " in log-in", "Blocked " + MARKUP + " in log-in · for 2h");
    }

    @Test
    void aKeyGetsAVerdictForEachTierAndALimitOfCodeNeedsNoRateTyped() {
        service.limiter("api").withTier("pro").tryAcquire("acme", 3);
        page.click("#limits", "api");
        page.click("#most-used", "acme");
        page.shows("#lookup", "depends on its tier", "(base) refused", "pro allowed 6 of 9");

        service.bean(1, RateLimiters.class)
                .of("sms", Limit.of("5/1h").withAlgorithm(Algorithm.SLIDING_LOG))
                .tryAcquire("bob", 4);
        page.click("nav", "Overview");
        page.click("#limits", "sms");
        page.click("#most-used", "bob");
        page.shows("#lookup", "Permits left 1 of 5");
    }

    @Test
    void aSpringCacheOpensWhateverItsName() {
        service.bean(0, Users.class).find(7);
        page.click("#caches", ODD_NAME);
        page.click("#hot-keys", "7");
        page.shows("#lookup", "7 is in Redis");
        page.click("#lookup", "Invalidate");
        page.click("dialog", "Invalidate");
        page.shows("#lookup", "No entry was found for 7");
    }

    @Test
    void theKeyboardAloneOverridesALimitAndTheFocusOutlastsAnUpdate() {
        tabTo("log-in");
        page.press(Keys.ENTER);
        page.shows("#settings", "2/1h");
        tabTo("Override for all");
        page.press(Keys.ENTER, "9/1m", Keys.ESCAPE);
        assertThat(page.one("dialog").isDisplayed()).isFalse();
        page.press(Keys.ENTER, "7/1m", Keys.TAB, "5m", Keys.ENTER);

        page.shows("#overrides", "Every key 7/1m in 5 min");
        assertThat(focused()).isEqualTo("Override for all");
        tabTo("Remove");
        page.press(Keys.ENTER, Keys.TAB, Keys.ENTER);
        eventually(() -> assertThat(page.all("#overrides")).isEmpty());
        assertThat(page.browser.switchTo().activeElement().getTagName()).isEqualTo("main");
        assertThat(page.all("button, input, a, [role=img]"))
                .filteredOn(WebElement::isDisplayed)
                .noneMatch(control -> control.getAccessibleName().isBlank());
    }

    @Test
    void aReadOnlyConsoleSaysSoAndEveryPageFitsAPhone() {
        page.browser.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", 320, "height", 700, "deviceScaleFactor", 1, "mobile", true));
        page.open(service.url(0, "http", "/actuator/weir"));
        page.shows("#pills", "Read-only", "Live");
        assertFitsAPhone();

        page.click("#caches", "products");
        page.click("#hot-keys", WIDE);
        page.shows("main", "This console is read-only", "is in Redis");
        assertThat(page.all("button:disabled"))
                .extracting(WebElement::getText)
                .containsExactly("Invalidate a tag", "Invalidate a table", "Clear", "Invalidate");
        assertFitsAPhone();

        page.click("nav", "Memory");
        page.click("main", "Measure");
        page.shows("#owners", "products Cache");
        assertFitsAPhone();
    }

    @Test
    void anOutageShowsAndAnActionsOutcomeIsCalledUnknown() {
        page.click("#limits", "log-in");
        page.type("#lookup input", "eve", Keys.ENTER);
        page.shows("#lookup", "eve would be allowed");
        relay.cut();
        try {
            page.shows("#alerts", "Redis is down", "alone");
            Stream.generate(() -> "mallory")
                    .limit(5)
                    .forEach(service.bean(1, RateLimiters.class).get("log-in")::tryAcquire);
            page.shows(".tiles", "Refused 60% 3 in the last minute");
            page.click("#lookup", "Reset");
            page.click("dialog", "Reset");
            page.shows("#outcome", "Outcome unknown: Reset eve in log-in. Redis did not answer.");
            page.shows("#changes", "Reset eve in log-in outcome unknown");
        } finally {
            relay.restore();
        }
        page.shows("#pills", "Redis up", "Live from 2 nodes");
        assertThat(page.one("#alerts").getText()).isEmpty();

        page.browser.executeCdpCommand("Network.enable", Map.of());
        try {
            page.browser.executeCdpCommand("Network.setBlockedURLs", Map.of("urls", List.of("*/limits/*")));
            page.click("#lookup", "Block");
            page.click("dialog", "Block");
            page.shows("#outcome", "Outcome unknown: Block eve in log-in. The application gave no answer.");
            page.shows("#alerts", "The application gave no answer. These figures are from");
        } finally {
            page.browser.executeCdpCommand("Network.setBlockedURLs", Map.of("urls", List.of()));
        }
    }

    private static void assertFitsAPhone() {
        assertThat(page.browser.executeScript("return document.documentElement.scrollWidth"))
                .isEqualTo(320L);
        assertThat(page.all("button, input, nav a, td a"))
                .allMatch(control -> control.getRect().height >= 44 && control.getRect().width >= 44);
    }

    private static String focused() {
        return page.browser.switchTo().activeElement().getText();
    }

    private static void tabTo(String text) {
        eventually(() -> {
            page.press(Keys.TAB);
            assertThat(focused()).isEqualTo(text);
        });
    }
}
