package dev.weir.limit.internal.aop;

import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.aop.ReturnKind;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.registry.LimitRule;
import java.util.List;

/**
 * A method with its limits, and what is known at start-up of how its calls end.
 *
 * @param isHandler whether it answers an HTTP request
 * @param answersThroughObserver whether it is a method of a gRPC service
 * @param streamsResponse whether its work goes on after it has returned, until the response ends
 */
record LimitedMethod(
        AdvisedMethod advised,
        ReturnKind returnKind,
        List<LimitRule> rules,
        boolean isHandler,
        boolean answersThroughObserver,
        boolean streamsResponse) {

    static LimitedMethod of(AdvisedMethod advised, List<LimitRule> rules) {
        boolean streams = advised.returnsStreamedResponse()
                || advised.answersThroughObserver()
                || (advised.isRequestHandler() && advised.whyEndIsUnseen() != null);
        return new LimitedMethod(
                advised,
                advised.returnKind(),
                rules,
                advised.isRequestHandler(),
                advised.answersThroughObserver(),
                streams);
    }

    /** Returns whether a limit must hear how a call ends: for its final cost, or for a vendor's answer. */
    boolean needsOutcome() {
        for (int i = 0; i < rules.size(); i++) {
            if (rules.get(i).settles() || rules.get(i).limit().policy().outbound()) {
                return true;
            }
        }
        return false;
    }

    boolean settles(NamedLimit limit) {
        return rules.stream().anyMatch(rule -> rule.limit() == limit && rule.settles());
    }

    boolean countsItems() {
        return rules.stream().anyMatch(LimitRule::countsItems);
    }

    /** Returns whether one of its limits also applies to the requests that it sends. */
    boolean hasUrls() {
        return rules.stream()
                .anyMatch(rule -> rule.limit().definition().properties().urls() != null);
    }
}
