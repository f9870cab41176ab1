package dev.weir.actuate.internal.nodes;

import dev.weir.cache.internal.core.Inspection;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.EntryInfo;
import dev.weir.internal.key.KeyEncoder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.util.StringUtils;

/**
 * Finds entries in the nodes' memory. A question names each key by its hash code, as the key itself may be a secret. An
 * answer has the key's SHA-256, by which the asking node drops the entries that only share a hash code.
 */
public final class LocalEntries {

    private static final String TABLE = "entries";
    private static final int MOST_ENTRIES = 20;

    /** An entry as it may be shown. */
    public record Found(
            Inspection.Shown at,
            long ageMillis,
            long remainingMillis,
            long bytes,
            List<String> tags,
            List<String> tables) {

        public static Found of(Inspection inspection, EntryInfo entry) {
            EntryAddress address = entry.address();
            return new Found(
                    inspection.shown(address.key()),
                    entry.ageMillis(),
                    entry.remainingMillis(),
                    entry.bytes(),
                    address.tags(),
                    address.tables());
        }
    }

    private LocalEntries() {}

    /** Takes what {@link Inspection#scopedKeyOf} gives. */
    public static Stream<String> wordsFor(Set<String> scopedKeys) {
        return scopedKeys.stream().map(key -> Integer.toString(key.hashCode()));
    }

    static void add(Inspection inspection, Set<String> hashCodes, Summary summary) {
        inspection.inMemory(key -> hashCodes.contains(Integer.toString(key.hashCode()))).stream()
                .limit(MOST_ENTRIES)
                .forEach(entry -> {
                    Found found = Found.of(inspection, entry);
                    String row = String.join(
                            "\t",
                            KeyEncoder.hash(inspection.scopedKeyOf(entry.address())),
                            found.at.home(),
                            found.at.scope(),
                            found.at.key(),
                            String.join(" ", found.tags),
                            String.join(" ", found.tables));
                    // A key that two types are cached under has two entries, whose ages must not be added up.
                    if (!summary.table(TABLE).containsKey(row)) {
                        summary.add(TABLE, row, found.ageMillis, found.remainingMillis, found.bytes);
                    }
                });
    }

    /** Returns one node's entries, without those whose key only has the same hash code. */
    public static List<Found> in(Summary summary, Set<String> scopedKeys) {
        Set<String> hashes = scopedKeys.stream().map(KeyEncoder::hash).collect(Collectors.toSet());
        List<Found> entries = new ArrayList<>();
        for (String row : summary.table(TABLE).keySet()) {
            String[] text = Arrays.copyOf(row.split("\t", -1), 6);
            long[] numbers = summary.row(TABLE, row, 3);
            if (hashes.contains(text[0])) {
                entries.add(new Found(
                        new Inspection.Shown(text[1], text[2], text[3]),
                        numbers[0],
                        numbers[1],
                        numbers[2],
                        words(text[4]),
                        words(text[5])));
            }
        }
        return entries;
    }

    private static List<String> words(String text) {
        return List.of(StringUtils.tokenizeToStringArray(text, " "));
    }
}
