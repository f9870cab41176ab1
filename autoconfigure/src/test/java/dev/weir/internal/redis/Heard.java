package dev.weir.internal.redis;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Records what a channel's listener is told. */
final class Heard implements ChannelListener {

    final List<String> events = new CopyOnWriteArrayList<>();

    String last() {
        return events.isEmpty() ? "" : events.get(events.size() - 1);
    }

    @Override
    public void onMessage(byte[] message) {
        events.add(ScriptReply.text(message));
    }

    @Override
    public void onUp() {
        events.add("up");
    }

    @Override
    public void onDown() {
        events.add("down");
    }
}
