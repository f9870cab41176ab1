package dev.weir.limit.internal.aop;

import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.aop.ReturnKind;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.registry.LimitRule;
import dev.weir.limit.internal.registry.LimitRules;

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
        LimitRules rules,
        boolean isHandler,
        boolean answersThroughObserver,
        boolean streamsResponse) {

    static LimitedMethod of(AdvisedMethod advised, LimitRules rules) {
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
        return rules.any(rule -> rule.settles() || rule.limit().policy().outbound());
    }

    boolean settles(NamedLimit limit) {
        return rules.any(rule -> rule.limit() == limit && rule.settles());
    }

    boolean countsItems() {
        return rules.any(LimitRule::countsItems);
    }
}
