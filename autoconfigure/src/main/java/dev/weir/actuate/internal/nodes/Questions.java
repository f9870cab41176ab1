package dev.weir.actuate.internal.nodes;

import dev.weir.cache.internal.core.Inspection;
import dev.weir.cache.internal.model.Writers;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Subjects that ask the nodes one thing about a cache: which tenants' caches they have met, or which entries their
 * memory holds. Such a subject is {@code <the cache's subject>|<token>,<word>,<word>…}. The token is new each time, so
 * that no earlier answer is reused.
 */
public final class Questions {

    /** The word that asks for the homes, and the table that has a row for each. */
    public static final String HOMES = "homes";

    private Questions() {}

    public static String about(String cache, Stream<String> words) {
        return CountTable.CACHES.subjectOf(cache) + "|" + Writers.newToken()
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
