package dev.weir.internal.redis;

/** Hears a Redis channel, on threads that must not be blocked. Up and down alternate, starting with up. */
public interface ChannelListener {

    void onMessage(byte[] message);

    /** Messages arrive from now on. Earlier ones may have been missed. */
    void onUp();

    /** Messages are being missed, and may have been for up to two seconds. */
    void onDown();
}
