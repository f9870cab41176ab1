package dev.weir.protocols.internal.stomp;

import dev.weir.Caller;
import dev.weir.internal.caller.ThreadCaller;
import dev.weir.web.internal.caller.Handshake;
import java.security.Principal;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.messaging.Message;
import org.springframework.messaging.MessageChannel;
import org.springframework.messaging.MessageHandler;
import org.springframework.messaging.MessageHeaders;
import org.springframework.messaging.simp.SimpMessageHeaderAccessor;
import org.springframework.messaging.simp.config.ChannelRegistration;
import org.springframework.messaging.support.ExecutorChannelInterceptor;
import org.springframework.messaging.support.NativeMessageHeaderAccessor;
import org.springframework.web.socket.config.annotation.WebSocketMessageBrokerConfigurer;

/** Gives the thread that handles a STOMP message its {@code caller}, and notes who listens for refusals. */
public final class StompCallers implements WebSocketMessageBrokerConfigurer, ExecutorChannelInterceptor {

    @Override
    public void configureClientInboundChannel(ChannelRegistration channel) {
        channel.interceptors(this);
    }

    /** Subscriptions are noted here, as this sees a session's frames in their order, and handlers may not. */
    @Override
    public Message<?> preSend(Message<?> message, MessageChannel channel) {
        StompRefusals.noteSubscription(message.getHeaders());
        return message;
    }

    @Override
    public Message<?> beforeHandle(Message<?> message, MessageChannel channel, MessageHandler handler) {
        ThreadCaller.set(new Sender(message.getHeaders()));
        return message;
    }

    @Override
    public void afterMessageHandled(
            Message<?> message, MessageChannel channel, MessageHandler handler, @Nullable Exception failure) {
        ThreadCaller.set(null);
    }

    private record Sender(MessageHeaders frame) implements Caller {

        @Override
        public @Nullable String address() {
            return handshake().address();
        }

        @Override
        public @Nullable Principal principal() {
            return SimpMessageHeaderAccessor.getUser(frame);
        }

        @Override
        public @Nullable String path() {
            return SimpMessageHeaderAccessor.getDestination(frame);
        }

        /** The handshake's comes first, as a proxy may vouch for it. */
        @Override
        public @Nullable String header(String name) {
            String ofHandshake = handshake().header(name);
            return ofHandshake != null ? ofHandshake : NativeMessageHeaderAccessor.getFirstNativeHeader(name, frame);
        }

        @Override
        public @Nullable String param(String name) {
            return handshake().param(name);
        }

        private Caller handshake() {
            Map<String, Object> session = SimpMessageHeaderAccessor.getSessionAttributes(frame);
            return session != null && session.get(Handshake.KEY) instanceof Handshake handshake
                    ? handshake
                    : new Caller() {};
        }
    }
}
