package dev.weir.protocols.internal.stomp;

import dev.weir.limit.RateLimitExceededException;
import dev.weir.limit.RateLimiterUnavailableException;
import dev.weir.limit.internal.decision.Refusal;
import dev.weir.web.internal.ApplicationHandlers;
import dev.weir.web.internal.RefusalResponse;
import java.util.Map;
import java.util.Objects;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.Ordered;
import org.springframework.messaging.Message;
import org.springframework.messaging.MessageChannel;
import org.springframework.messaging.MessageHeaders;
import org.springframework.messaging.handler.annotation.MessageExceptionHandler;
import org.springframework.messaging.simp.SimpMessageHeaderAccessor;
import org.springframework.messaging.simp.SimpMessageType;
import org.springframework.messaging.support.MessageBuilder;
import org.springframework.util.MimeTypeUtils;
import org.springframework.web.bind.annotation.ControllerAdvice;

/**
 * Tells the sender of a refused message, ahead of the application's catch-all advice. STOMP's own ERROR frame would
 * close the session. The message goes straight to the session, so it needs nothing of the broker.
 */
@ControllerAdvice
public record StompRefusals(ListableBeanFactory beans) implements Ordered {

    private static final String DESTINATION = "/user/queue/errors";

    /** The session attribute with the id of its subscription to that destination. */
    private static final String SUBSCRIPTION = StompRefusals.class.getName();

    static void noteSubscription(MessageHeaders frame) {
        Map<String, Object> session = SimpMessageHeaderAccessor.getSessionAttributes(frame);
        String id = SimpMessageHeaderAccessor.getSubscriptionId(frame);
        if (session != null && id != null && DESTINATION.equals(SimpMessageHeaderAccessor.getDestination(frame))) {
            session.put(SUBSCRIPTION, id);
        }
    }

    /** A client that has not subscribed gets the message too, as one that it has no handler for. */
    @MessageExceptionHandler({RateLimitExceededException.class, RateLimiterUnavailableException.class})
    public void refused(Exception failure, SimpMessageHeaderAccessor frame) throws Exception {
        Refusal refusal = Refusal.of(failure);
        if (refusal == null) {
            throw failure;
        }
        Map<String, Object> session = Objects.requireNonNullElse(frame.getSessionAttributes(), Map.of());
        SimpMessageHeaderAccessor answer = SimpMessageHeaderAccessor.create(SimpMessageType.MESSAGE);
        answer.setSessionId(frame.getSessionId());
        answer.setSubscriptionId((String) session.getOrDefault(SUBSCRIPTION, DESTINATION));
        answer.setDestination(DESTINATION);
        answer.setContentType(MimeTypeUtils.APPLICATION_JSON);
        answer.setNativeHeader("refused-destination", frame.getDestination());
        answer.setNativeHeader("receipt-id", frame.getFirstNativeHeader("receipt"));
        refusal.retrySeconds().ifPresent(seconds -> answer.setNativeHeader("retry-after", seconds.toString()));
        answer.setLeaveMutable(true);
        Message<byte[]> message =
                MessageBuilder.createMessage(new RefusalResponse(refusal).body(), answer.getMessageHeaders());
        beans.getBean("clientOutboundChannel", MessageChannel.class).send(message);
    }

    @Override
    public int getOrder() {
        return ApplicationHandlers.orderOfAdvice(beans, MessageExceptionHandler.class);
    }
}
