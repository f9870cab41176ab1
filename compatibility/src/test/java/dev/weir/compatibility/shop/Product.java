package dev.weir.compatibility.shop;

import java.math.BigDecimal;
import java.time.DayOfWeek;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Pageable;
import org.springframework.data.domain.Sort;

/** A value with each kind of member that the stored format has. */
record Product(
        String row,
        BigDecimal price,
        ZonedDateTime listed,
        Set<DayOfWeek> deliveries,
        Map<Long, List<String>> labels,
        Optional<Product> successor,
        Stock stock,
        Object extra,
        Pageable page,
        Pattern code) {

    sealed interface Stock permits InStock, SoldOut {}

    record InStock(int count) implements Stock {}

    record SoldOut() implements Stock {}

    static Product of(String row) {
        return of(row, new InStock(3), Optional.of(of(row, new SoldOut(), Optional.empty())));
    }

    private static Product of(String row, Stock stock, Optional<Product> successor) {
        return new Product(
                row,
                new BigDecimal("12.50"),
                ZonedDateTime.parse("2030-01-07T09:00+01:00[Europe/Berlin]"),
                Set.of(DayOfWeek.MONDAY),
                Map.of(7L, List.of("grün", "a\nb")),
                successor,
                stock,
                7L,
                PageRequest.of(2, 20, Sort.by("name").descending()),
                Pattern.compile("[A-Z]+"));
    }
}
