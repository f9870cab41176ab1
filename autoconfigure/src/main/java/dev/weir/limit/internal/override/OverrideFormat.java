package dev.weir.limit.internal.override;

import dev.weir.internal.config.Names;
import dev.weir.limit.Algorithm;
import dev.weir.limit.internal.model.LimitClock;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.model.Overrides;
import dev.weir.limit.internal.rate.LimitSpec;
import dev.weir.limit.internal.rate.LimitTerms;
import dev.weir.limit.internal.rate.Rate;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * How overrides are stored. An application has one hash, {@code <prefix>:l:overrides}, which expires with its last
 * field. {@code overrides.lua} puts the expiry and a space before each field's text.
 *
 * <table>
 * <caption>Fields</caption>
 *   <tr><td>{@code <name>:*}, {@code <name>:<key>}, {@code <name>:}<td>The override of a whole limit, of one key, or of
 *       the calls with no key. Its text is those of {@code rate=5/2s}, {@code burst=3}, {@code capacity=},
 *       {@code algorithm=TOKEN_BUCKET}, {@code zone=} and {@code concurrent=} that it sets, with spaces between them.
 *       {@code burst} is the default capacity of a fractional rate. A node passes over other words.
 *   <tr><td>{@code :blocks:<name>}<td>No text. Until it expires, nodes look for that limit's blocks.
 *   <tr><td>{@code :node:<id>}<td>No text. Until it expires, that node shares the outbound limits in an outage.
 *   <tr><td>{@code :version}<td>A random token with no expiry, which each change replaces. Nodes poll it, and read the
 *       hash when it differs.
 * </table>
 */
final class OverrideFormat {

    private static final Log LOG = LogFactory.getLog(OverrideFormat.class);

    private static final String BLOCKS = ":blocks:";

    /** Starts the field by which a node with outbound limits is counted. */
    static final String NODE = ":node:";

    private OverrideFormat() {}

    /** Takes a key as {@link Overrides#byKey} has it. */
    static String field(NamedLimit limit, String key) {
        return limit.canonicalName() + ":" + key;
    }

    /** Returns the field that tells nodes to look for a limit's blocks. */
    static String blocksField(NamedLimit limit) {
        return BLOCKS + limit.canonicalName();
    }

    /** Returns words such as {@code rate=5/1m capacity=2}, with only what the terms themselves set. */
    static String write(LimitTerms terms) {
        Map<String, @Nullable Object> words = new LinkedHashMap<>();
        LimitSpec rate = terms.rate();
        if (rate != null) {
            words.put("rate", rate.rate());
            words.put(
                    "burst",
                    rate.rate().burst() == rate.count() ? null : rate.rate().burst());
            words.put("capacity", rate.givenCapacity());
            words.put("algorithm", rate.givenAlgorithm());
            words.put("zone", rate.givenZone());
        }
        LimitSpec concurrent = terms.concurrent();
        if (concurrent != null) {
            words.put("concurrent", concurrent.isUnlimited() ? "unlimited" : concurrent.size());
        }
        return words.entrySet().stream()
                .filter(word -> word.getValue() != null)
                .map(word -> word.getKey() + "=" + word.getValue())
                .collect(Collectors.joining(" "));
    }

    /** Returns each limit's overrides, by canonical name. A field that cannot be read is left out, with a warning. */
    static Map<String, Overrides> read(Map<String, OverrideStore.Field> fields, LimitClock clock) {
        long now = clock.local();
        Map<String, Map<String, Overrides.Expiring>> entries = new HashMap<>();
        Map<String, Long> blocksUntil = new HashMap<>();
        fields.forEach((field, value) -> {
            int colon = field.indexOf(':');
            if (field.startsWith(BLOCKS)) {
                blocksUntil.put(field.substring(BLOCKS.length()), now + value.timeLeft());
                entries.putIfAbsent(field.substring(BLOCKS.length()), new HashMap<>());
            } else if (colon > 0) {
                try {
                    Overrides.Expiring override = new Overrides.Expiring(terms(value.text()), now + value.timeLeft());
                    entries.computeIfAbsent(field.substring(0, colon), name -> new HashMap<>())
                            .put(field.substring(colon + 1), override);
                } catch (IllegalArgumentException | DateTimeException ex) {
                    LOG.warn("The override " + Names.printable(field) + " cannot be read, and is ignored: "
                            + Names.printable(value.text()));
                }
            }
        });
        Map<String, Overrides> byName = new HashMap<>();
        entries.forEach((name, byKey) -> byName.put(
                name, new Overrides(Map.copyOf(byKey), blocksUntil.getOrDefault(name, Long.MIN_VALUE), clock)));
        return byName;
    }

    /** Words that it does not know are passed over, so that a later version can add some. */
    private static LimitTerms terms(String text) {
        Map<String, String> words = new HashMap<>();
        for (String word : text.split(" ", -1)) {
            int equals = word.indexOf('=');
            words.put(word.substring(0, Math.max(equals, 0)), word.substring(equals + 1));
        }
        LimitSpec concurrent = value(words, "concurrent", LimitSpec::parseConcurrent);
        Rate rate = value(words, "rate", Rate::parse);
        if (rate == null) {
            Assert.notNull(concurrent, "It sets nothing");
            return new LimitTerms(null, concurrent);
        }
        Long burst = value(words, "burst", Long::valueOf);
        return new LimitTerms(
                LimitSpec.of(
                        burst == null ? rate : new Rate(rate.count(), rate.period(), burst),
                        value(words, "capacity", Long::valueOf),
                        value(words, "algorithm", Algorithm::valueOf),
                        value(words, "zone", ZoneId::of)),
                concurrent);
    }

    private static <T> @Nullable T value(Map<String, String> words, String name, Function<String, T> parser) {
        String text = words.get(name);
        return text == null ? null : parser.apply(text);
    }
}
