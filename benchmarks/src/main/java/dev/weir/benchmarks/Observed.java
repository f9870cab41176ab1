package dev.weir.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import tools.jackson.databind.json.JsonMapper;

/**
 * What a benchmark's JVM saw besides its throughput.
 *
 * @param failure why the figures must not be believed; empty if every check held
 */
record Observed(
        long p50Nanos,
        long p99Nanos,
        double scriptsPerSecond,
        double redisNanosPerCall,
        double jvmNanosPerCall,
        String note,
        String failure) {

    /** The CPU time of a call, in the JVM and in Redis together. */
    double cpuNanosPerCall() {
        return redisNanosPerCall + jvmNanosPerCall;
    }

    void write(Path file) throws IOException {
        Files.writeString(file, JsonMapper.shared().writeValueAsString(this));
    }

    static Observed read(Path file) {
        return JsonMapper.shared().readValue(file, Observed.class);
    }
}
