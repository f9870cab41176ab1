package dev.weir.protocols.internal.graphql;

import dev.weir.limit.RateLimitExceededException;
import dev.weir.limit.RateLimiterUnavailableException;
import dev.weir.limit.internal.decision.Refusal;
import dev.weir.web.internal.ApplicationHandlers;
import graphql.ErrorClassification;
import graphql.GraphQLError;
import graphql.GraphqlErrorBuilder;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.Ordered;
import org.springframework.graphql.data.method.annotation.GraphQlExceptionHandler;
import org.springframework.web.bind.annotation.ControllerAdvice;

/** Makes a refused field an error of its own, ahead of the application's catch-all advice. */
@ControllerAdvice
public record GraphQlRefusals(ListableBeanFactory beans) implements Ordered {

    private enum Code implements ErrorClassification {
        RATE_LIMITED,
        SERVICE_UNAVAILABLE
    }

    /** Returns null, which declines, for a refusal that the application has wrapped. */
    @GraphQlExceptionHandler({RateLimitExceededException.class, RateLimiterUnavailableException.class})
    public @Nullable GraphQLError refused(Throwable failure, GraphqlErrorBuilder<?> error) {
        Refusal refusal = Refusal.of(failure);
        if (refusal == null) {
            return null;
        }
        Code code = refusal.callersFault() ? Code.RATE_LIMITED : Code.SERVICE_UNAVAILABLE;
        Map<String, Object> extensions = new LinkedHashMap<>(Map.of("code", code.name()));
        refusal.retrySeconds().ifPresent(seconds -> extensions.put("retryAfter", seconds));
        return error.errorType(code)
                .message(refusal.detail())
                .extensions(extensions)
                .build();
    }

    @Override
    public int getOrder() {
        return ApplicationHandlers.orderOfAdvice(beans, GraphQlExceptionHandler.class);
    }
}
