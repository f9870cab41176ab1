package dev.weir.limit.internal.model;

import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.config.Problems;
import dev.weir.internal.config.Settings;
import dev.weir.limit.internal.rate.Rate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What the properties and annotations say about one limit. Properties beat annotations, which beat the defaults.
 *
 * @param annotations by method, in the order in which they were read
 */
public record LimitDefinition(
        String name, LimitSettings properties, LimitSettings defaults, Map<AdvisedMethod, LimitSettings> annotations) {

    public LimitDefinition with(AdvisedMethod method, LimitSettings annotation) {
        Map<AdvisedMethod, LimitSettings> more = new LinkedHashMap<>(annotations);
        more.put(method, annotation);
        return new LimitDefinition(name, properties, defaults, Collections.unmodifiableMap(more));
    }

    /** Returns the effective settings where no annotation has a say, as on a path. */
    public LimitSettings settings() {
        return Settings.merge(properties, defaults);
    }

    /** Returns the effective settings of a method with this annotation. */
    public LimitSettings settings(LimitSettings annotation) {
        return Settings.merge(properties, annotation, defaults);
    }

    /** Returns the effective settings of each annotated method, by its name. */
    public Map<String, LimitSettings> methods() {
        Map<String, LimitSettings> methods = new LinkedHashMap<>();
        annotations.forEach((method, annotation) -> methods.put(label(method), settings(annotation)));
        return methods;
    }

    /** Merges all sources into the policy that they share, and notes where they disagree or fall short. */
    public LimitPolicy resolve(Problems problems) {
        LimitSettings merged = annotations.values().stream().reduce(properties, Settings::merge);
        requireAgreement("rate", settings -> rate(settings.rate(), problems), problems);
        requireAgreement("capacity", LimitSettings::capacity, problems);
        requireAgreement("algorithm", LimitSettings::algorithm, problems);
        requireAgreement("concurrent", LimitSettings::concurrent, problems);
        requireAgreement("outbound", LimitSettings::outbound, problems);
        requireAgreement("onRedisFailure", LimitSettings::onRedisFailure, problems);
        LimitPolicy policy = LimitPolicy.of(this, merged, defaults, problems);
        LimitSettings all = Settings.merge(merged, defaults);
        if (all.rate() == null
                && all.concurrent() == null
                && (!annotations.isEmpty() || properties.selectsRequests())) {
            problems.add(
                    this, "has no rate. Set rate or concurrent on the annotation, or weir.limits." + name + ".rate");
        }
        if (properties.urls() != null && !annotations.isEmpty()) {
            problems.add(
                    this,
                    "could count the method's calls or the requests to its urls. Remove the annotation, or use two names");
        }
        return policy;
    }

    private @Nullable Rate rate(@Nullable String text, Problems problems) {
        return text == null ? null : problems.attempt(this, () -> Rate.parse(text));
    }

    private void requireAgreement(
            String attribute, Function<LimitSettings, @Nullable Object> value, Problems problems) {
        if (value.apply(properties) != null) {
            return;
        }
        Map<Object, String> claims = new LinkedHashMap<>();
        annotations.forEach((method, annotation) -> {
            Object claimed = value.apply(annotation);
            if (claimed != null) {
                claims.putIfAbsent(claimed, claimed + " on " + label(method));
            }
        });
        if (claims.size() > 1) {
            problems.add(
                    "limit '" + name + "'",
                    attribute + " is " + String.join(", but ", claims.values())
                            + ". One name is one limit: state it once, or use two names");
        }
    }

    /** Names a method for a message, with its package if two classes have one name. */
    private String label(AdvisedMethod method) {
        boolean ambiguous = annotations.keySet().stream()
                .anyMatch(other -> !other.equals(method) && other.toString().equals(method.toString()));
        return ambiguous ? method.type().getPackageName() + "." + method : method.toString();
    }

    /** Names the places that define this limit, for a message. */
    @Override
    public String toString() {
        List<String> places = new ArrayList<>(methods().keySet());
        if (!properties.equals(LimitSettings.UNSET)) {
            places.add("weir.limits." + name);
        }
        return "limit '" + name + "'" + (places.isEmpty() ? "" : " (" + String.join("; ", places) + ")");
    }
}
