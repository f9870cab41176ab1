package dev.weir.internal.expression;

import dev.weir.internal.config.Network;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.StringLiteral;

/** Checks at start-up how an expression uses {@code caller}. */
final class CallerCheck {

    static final String PARTS = ". Use caller.ip, caller.name, caller.header('Name') or caller.param('name'),"
            + " or its address, in('10.0.0.0/8'), method, path, pathVariable('name'), claim('name') or hasRole('ROLE')";

    /** What a part reads, and how many arguments it takes. */
    private record Part(Expr.Input input, int fewestArguments, int mostArguments) {}

    private static final Map<String, Part> BY_NAME = Map.ofEntries(
            Map.entry("ip", new Part(Expr.Input.CALLER_ADDRESS, 0, 0)),
            Map.entry("address", new Part(Expr.Input.CALLER_ADDRESS, 0, 0)),
            Map.entry("in", new Part(Expr.Input.CALLER_ADDRESS, 1, Integer.MAX_VALUE)),
            Map.entry("method", new Part(Expr.Input.CALLER_REQUEST, 0, 0)),
            Map.entry("path", new Part(Expr.Input.CALLER_REQUEST, 0, 0)),
            Map.entry("pathVariable", new Part(Expr.Input.CALLER_REQUEST, 1, 1)),
            Map.entry("header", new Part(Expr.Input.CALLER_REQUEST, 1, 1)),
            Map.entry("param", new Part(Expr.Input.CALLER_REQUEST, 1, 1)),
            Map.entry("name", new Part(Expr.Input.CALLER_IDENTITY, 0, 0)),
            Map.entry("claim", new Part(Expr.Input.CALLER_IDENTITY, 1, 1)),
            Map.entry("hasRole", new Part(Expr.Input.CALLER_IDENTITY, 1, 1)));

    private CallerCheck() {}

    /** Returns what the property or method after {@code caller.} reads, and notes its mistakes. */
    static Expr.Input check(String name, SpelNode node, List<String> mistakes) {
        Part part = BY_NAME.get(name);
        if (part == null || node.getChildCount() < part.fewestArguments || node.getChildCount() > part.mostArguments) {
            mistakes.add("uses caller." + name + PARTS);
            return Expr.Input.CALLER;
        }
        for (String network : name.equals("in") ? literals(node) : List.<String>of()) {
            try {
                Network.of(network);
            } catch (IllegalArgumentException ex) {
                mistakes.add("uses caller.in, but " + ex.getMessage());
            }
        }
        return part.input;
    }

    /** Returns those of a method's arguments that are text in quotes. */
    static List<String> literals(SpelNode method) {
        return IntStream.range(0, method.getChildCount())
                .mapToObj(method::getChild)
                .filter(StringLiteral.class::isInstance)
                .map(literal -> String.valueOf(
                        ((StringLiteral) literal).getLiteralValue().getValue()))
                .toList();
    }
}
