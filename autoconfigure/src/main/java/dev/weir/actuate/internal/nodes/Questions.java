package dev.weir.actuate.internal.nodes;

import dev.weir.cache.internal.core.Inspection;
import dev.weir.cache.internal.model.Writers;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Subjects that ask the nodes one thing about a cache, once. Each is the cache's subject, a bar, a token that keeps an older
 * answer from being reused, and words with commas before them.
 */
public final class Questions {

    /** The word that asks for the homes, and the table that has a row for each. */
    public static final String HOMES = "homes";

    private Questions() {}

    public static String about(String cache, Stream<String> words) {
        return Kind.CACHES.subjectOf(cache) + "|" + Writers.newToken()
                + words.map(","::concat).collect(Collectors.joining());
    }

    static String cacheOf(String subject) {
        return subject.split("\\|", 2)[0];
    }

    static void answer(String subject, Inspection inspection, Summary summary) {
        Set<String> words = Stream.of(subject.split(",", -1)).skip(1).collect(Collectors.toSet());
        if (words.contains(HOMES)) {
            inspection.cache().homes().ids().forEach(id -> summary.add(HOMES, id));
        } else {
            LocalEntries.add(inspection, words, summary);
        }
    }
}
