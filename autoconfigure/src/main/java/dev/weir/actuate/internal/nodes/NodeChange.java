package dev.weir.actuate.internal.nodes;

import dev.weir.internal.stats.Change;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A change, and the node that made it. In Redis it is one line of fields with tabs between them: the time in
 * milliseconds, action, target, name, key, detail, whether code made it, author, outcome and node.
 */
public record NodeChange(Change change, String node) {

    String toLine() {
        Change.What what = change.what();
        return Stream.of(
                        change.timeMillis(),
                        what.action(),
                        what.target(),
                        what.name(),
                        what.key(),
                        what.detail(),
                        change.byCode(),
                        change.author(),
                        change.outcome(),
                        node)
                .map(Object::toString)
                .collect(Collectors.joining("\t"));
    }

    /** Returns none for a line that this version cannot read. A later one may add fields at the end. */
    static Optional<NodeChange> read(String line) {
        Iterator<String> fields = List.of(line.split("\t", -1)).iterator();
        try {
            long time = Long.parseLong(fields.next());
            Change.What what = new Change.What(
                    Change.Action.valueOf(fields.next()),
                    Change.Target.valueOf(fields.next()),
                    fields.next(),
                    fields.next(),
                    fields.next());
            Change change = new Change(
                    time,
                    what,
                    Boolean.parseBoolean(fields.next()),
                    fields.next(),
                    Change.Outcome.valueOf(fields.next()));
            return Optional.of(new NodeChange(change, fields.next()));
        } catch (IllegalArgumentException | NoSuchElementException unknown) {
            return Optional.empty();
        }
    }
}
