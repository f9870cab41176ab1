package dev.weir.compatibility.shop;

import java.math.BigDecimal;
import java.sql.Timestamp;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.regex.Pattern;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Slice;
import org.springframework.data.domain.SliceImpl;
import org.springframework.data.domain.Sort;
import org.springframework.http.HttpHeaders;
import org.springframework.http.ResponseEntity;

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
        Page<String> page,
        Slice<String> slice,
        OptionalInt rank,
        Date updated,
        List<int[]> sizes,
        HttpHeaders headers,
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
                new PageImpl<>(
                        List.of("a"), PageRequest.of(2, 1, Sort.by("name").descending()), 9),
                new SliceImpl<>(List.of("b")),
                OptionalInt.of(1),
                Timestamp.from(Instant.EPOCH),
                List.of(new int[] {38, 40}),
                ResponseEntity.ok().header("ETag", "1").build().getHeaders(),
                Pattern.compile("[A-Z]+"));
    }
}
