package dev.weir.internal.aop;

import java.util.regex.Pattern;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;

/** Recognises the code that a message broker's container calls, by the names that Spring's messaging projects share. */
public final class MessageListeners {

    /** An {@code @EventListener} is none, as its failure goes to whoever published the event. */
    private static final Pattern ANNOTATION =
            Pattern.compile("\\w*(?<!Event|Module)Listeners?|(Kafka|Rabbit|Sqs)Handler|ServiceActivator");

    private MessageListeners() {}

    /** Returns whether the method is a listener, as a {@code @KafkaListener} is. */
    public static boolean isListener(AdvisedMethod advised) {
        return MergedAnnotations.from(advised.method(), SearchStrategy.TYPE_HIERARCHY).stream()
                        .anyMatch(found -> ANNOTATION
                                .matcher(found.getType().getSimpleName())
                                .matches())
                || (advised.method().getName().startsWith("onMessage")
                        && Hierarchy.names(advised.type()).anyMatch(name -> name.endsWith("MessageListener")));
    }

    /** Asks about this thread. It walks the stack, so keep it off fast paths. */
    public static boolean isDelivering() {
        return StackWalker.getInstance()
                .walk(frames -> frames.map(StackWalker.StackFrame::getClassName)
                        .anyMatch(
                                name -> name.contains("ListenerContainer") || name.contains("MessageListenerAdapter")));
    }
}
