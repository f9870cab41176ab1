package dev.weir.actuate.internal.nodes;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What one node has said about a subject.
 *
 * @param summary null if it has not answered in the last few seconds
 */
public record NodeReport(
        String name, Duration silence, @Nullable Summary summary) {}
