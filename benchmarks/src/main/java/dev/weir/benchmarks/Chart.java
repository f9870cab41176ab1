package dev.weir.benchmarks;

import java.util.List;

/** The results as an SVG: one panel per row, each on its own scale, with a whisker over the range of iterations. */
final class Chart {

    private static final int COLUMN_WIDTH = 450;
    private static final int LABEL_WIDTH = 165;
    private static final int BAR_WIDTH = 205;
    private static final int LINE_HEIGHT = 20;
    private static final int TOP = 44;

    private Chart() {}

    static String of(Results results) {
        StringBuilder panels = new StringBuilder();
        List<Row> rows =
                Row.ALL.stream().filter(row -> !results.of(row).isEmpty()).toList();
        int[] heights = {TOP, TOP};
        for (int i = 0; i < rows.size(); i++) {
            int column = rows.get(i).id().matches("(limit|http|geo).*") ? 0 : 1;
            List<Timing> timings = results.of(rows.get(i));
            panels.append(
                    "<g transform=\"translate(" + (16 + column * COLUMN_WIDTH) + " " + heights[column] + ")\">\n");
            panel(panels, rows.get(i), timings);
            panels.append("</g>\n");
            heights[column] += (timings.size() + 2) * LINE_HEIGHT;
        }
        return """
                <svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %1$s %2$s" width="%1$s" height="%2$s" role="img" \
                font-family="system-ui, sans-serif" font-size="12" fill="#1c2733">
                <title>Calls a second, Weir beside its peers</title>
                <rect width="100%%" height="100%%" fill="#fff"/>
                <text x="16" y="24" fill="#5b6775">Calls a second: longer is faster. Each panel has its own scale. \
                Whiskers span the iterations.</text>
                %3$s</svg>
                """.formatted(2 * COLUMN_WIDTH + 16, Math.max(heights[0], heights[1]), panels);
    }

    private static void panel(StringBuilder svg, Row row, List<Timing> timings) {
        double scale = BAR_WIDTH
                / timings.stream().mapToDouble(t -> t.speed().getMax()).max().orElseThrow();
        svg.append("<text y=\"14\" font-size=\"13\" font-weight=\"600\">")
                .append(row.title())
                .append("</text>\n");
        int y = 4;
        for (Timing timing : timings) {
            y += LINE_HEIGHT;
            long end = LABEL_WIDTH + Math.round(timing.speed().getMax() * scale);
            svg.append("""
                    <text x="%s" y="%s" text-anchor="end">%s</text>\
                    <rect x="%s" y="%s" width="%s" height="14" rx="2" fill="%s"/>\
                    <path d="M%s %sH%s" stroke="#1c2733"/>\
                    <text x="%s" y="%s">%s</text>
                    """.formatted(
                            LABEL_WIDTH - 8,
                            y + 11,
                            timing.library().title,
                            LABEL_WIDTH,
                            y,
                            Math.max(1, Math.round(timing.median() * scale)),
                            timing.library().name().startsWith("WEIR") ? "#0b8a9a" : "#b9c2cc",
                            LABEL_WIDTH + Math.round(timing.speed().getMin() * scale),
                            y + 7,
                            end,
                            end + 6,
                            y + 11,
                            Figures.count(timing.median())));
        }
    }
}
