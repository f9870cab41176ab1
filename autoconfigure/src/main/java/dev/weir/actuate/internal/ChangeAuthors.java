package dev.weir.actuate.internal;

import dev.weir.actuate.internal.nodes.Nodes;
import dev.weir.internal.stats.ChangeLog;
import java.security.Principal;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.OperationType;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvoker;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvokerAdvisor;
import org.springframework.boot.actuate.endpoint.invoke.OperationParameters;

/**
 * Names the signed-in user as the author of what an operation changes, and shares that with the other nodes at once. A
 * {@code Principal} parameter would show in the operations' JMX signatures.
 */
public record ChangeAuthors(Supplier<@Nullable Nodes> nodes) implements OperationInvokerAdvisor {

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // What is not shared now is sent again.
    public OperationInvoker apply(
            EndpointId endpoint, OperationType type, OperationParameters parameters, OperationInvoker invoker) {
        if (!endpoint.equals(WeirEndpoint.ID) || type == OperationType.READ) {
            return invoker;
        }
        return context -> {
            Principal user = context.resolveArgument(Principal.class);
            Object reply = ChangeLog.<@Nullable Object>asOperator(
                    user == null ? null : user.getName(), () -> invoker.invoke(context));
            Optional.ofNullable(nodes.get()).ifPresent(Nodes::shareChanges);
            return reply;
        };
    }
}
