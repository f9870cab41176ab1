package dev.weir.testing;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A JVM for a test that must pause one, kill one, limit its heap or change its class path. */
public final class ChildJvm implements AutoCloseable {

    private static final String MARK = "child says: ";

    private final Process process;
    private final BufferedReader output;

    public ChildJvm(String heap, Class<?> main, String... args) throws IOException {
        this(System.getProperty("java.class.path"), heap, main, args);
    }

    public ChildJvm(String classPath, String heap, Class<?> main, String... args) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx" + heap,
                "-XX:+ExitOnOutOfMemoryError",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                main.getName()));
        command.addAll(List.of(args));
        ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
        builder.environment().put("CLASSPATH", classPath);
        process = builder.start();
        output = process.inputReader(StandardCharsets.UTF_8);
    }

    /** In the child: sends a line to the parent. */
    public static void say(Object line) {
        System.out.println(MARK + line);
    }

    /** In the child: waits for {@link #proceed()}, or for the parent's end. */
    public static void awaitParent() throws IOException {
        if (System.in.read() < 0) {
            System.exit(0);
        }
    }

    /** Returns the next line that the child says, or throws with its output if it ends first. */
    public String hear() throws IOException {
        StringBuilder rest = new StringBuilder();
        for (String line = output.readLine(); line != null; line = output.readLine()) {
            if (line.startsWith(MARK)) {
                return line.substring(MARK.length());
            }
            rest.append('\n').append(line);
        }
        throw new IOException("The child JVM ended:" + rest);
    }

    public void proceed() throws IOException {
        process.getOutputStream().write('\n');
        process.getOutputStream().flush();
    }

    public void pause() {
        Server.signal("STOP", process.pid());
    }

    public void resume() {
        Server.signal("CONT", process.pid());
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
