package dev.weir.cache.internal.codec.type;

import java.sql.Time;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Date;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Pageable;
import org.springframework.data.domain.Slice;
import org.springframework.data.domain.SliceImpl;
import org.springframework.data.domain.Sort;
import org.springframework.http.HttpHeaders;

/** Stores types of the JDK and Spring Data as simpler stand-ins, because their private fields may change. */
@SuppressWarnings("JavaUtilDate") // Users' entities hold them.
public record Adapters(Function<ResolvableType, TypeCodec> codecs) {

    private record PageParts<T>(List<T> content, Pageable pageable, long total) {}

    private record SliceParts<T>(List<T> content, Pageable pageable, boolean hasNext) {}

    private record RequestParts(int page, int size, Sort sort) {}

    private record OrderParts(Sort.Direction direction, String property, boolean ignoreCase, Sort.NullHandling nulls) {}

    public static final List<Class<?>> DATES = List.of(Date.class, Timestamp.class, java.sql.Date.class, Time.class);

    /** Stored shapes were computed from the names that the stand-ins above had in format version 1. */
    private static final String STORED_NAME = "dev.weir.cache.internal.codec.Adapters";

    private static final Class<? extends Pageable> UNPAGED = Pageable.unpaged().getClass();

    /** Keeps a shape the same wherever this class moves. */
    static String withStoredNames(String description) {
        return description.replace(Adapters.class.getName(), STORED_NAME);
    }

    /** The classes that values declared as {@code type} may have; empty if it is not one of the open types here. */
    static List<Class<?>> implementationsOf(Class<?> type) {
        if (type == Page.class) {
            return List.of(PageImpl.class);
        } else if (type == Slice.class) {
            return List.of(SliceImpl.class, PageImpl.class);
        } else if (type == Pageable.class) {
            return List.of(PageRequest.class, UNPAGED);
        }
        // JPA providers put the java.sql subclasses in Date fields.
        return type == Date.class ? DATES : List.of();
    }

    /** The codec for exactly this class, or null if it has no stand-in. */
    @Nullable
    TypeCodec find(ResolvableType type) {
        Class<?> raw = type.toClass();
        if (raw.getName().startsWith("org.springframework.data.domain.")) {
            return paging(raw, type.getGeneric(0));
        } else if (raw.getName().equals("org.springframework.http.HttpHeaders")) {
            return Headers.codec(codecs);
        } else if (raw == Optional.class) {
            return new AdaptedCodec<>(
                    Optional.class,
                    true,
                    listOf(type.getGeneric(0)),
                    value -> ((Optional<?>) value).map(List::of).orElse(List.of()),
                    (List<?> items) -> items.stream().findFirst());
        } else if (raw == OptionalInt.class) {
            return fixed(
                    OptionalInt.class,
                    int[].class,
                    v -> v.stream().toArray(),
                    a -> Arrays.stream(a).findFirst());
        } else if (raw == OptionalLong.class) {
            return fixed(
                    OptionalLong.class,
                    long[].class,
                    v -> v.stream().toArray(),
                    a -> Arrays.stream(a).findFirst());
        } else if (raw == OptionalDouble.class) {
            return fixed(
                    OptionalDouble.class,
                    double[].class,
                    v -> v.stream().toArray(),
                    a -> Arrays.stream(a).findFirst());
        }
        return date(raw);
    }

    private @Nullable TypeCodec date(Class<?> raw) {
        if (raw == Date.class) {
            return new AdaptedCodec<>(Date.class, false, of(Long.class), Date::getTime, Date::new);
        } else if (raw == Timestamp.class) {
            return new AdaptedCodec<>(Timestamp.class, false, of(Instant.class), Timestamp::toInstant, Timestamp::from);
        } else if (raw == java.sql.Date.class) {
            return new AdaptedCodec<>(java.sql.Date.class, false, of(Long.class), Date::getTime, java.sql.Date::new);
        } else if (raw == Time.class) {
            return new AdaptedCodec<>(Time.class, false, of(Long.class), Date::getTime, Time::new);
        }
        return null;
    }

    private @Nullable TypeCodec paging(Class<?> raw, ResolvableType element) {
        if (raw == PageImpl.class) {
            return new AdaptedCodec<>(
                    PageImpl.class,
                    false,
                    codecs.apply(ResolvableType.forClassWithGenerics(PageParts.class, element)),
                    page -> partsOf((Page<?>) page),
                    (PageParts<?> parts) -> new PageImpl<>(parts.content(), parts.pageable(), parts.total()));
        } else if (raw == SliceImpl.class) {
            return new AdaptedCodec<>(
                    SliceImpl.class,
                    false,
                    codecs.apply(ResolvableType.forClassWithGenerics(SliceParts.class, element)),
                    slice -> partsOf((Slice<?>) slice),
                    (SliceParts<?> parts) -> new SliceImpl<>(parts.content(), parts.pageable(), parts.hasNext()));
        } else if (raw == PageRequest.class) {
            return fixed(
                    PageRequest.class,
                    RequestParts.class,
                    request -> new RequestParts(request.getPageNumber(), request.getPageSize(), request.getSort()),
                    parts -> PageRequest.of(parts.page(), parts.size(), parts.sort()));
        } else if (raw == UNPAGED) {
            return unpaged(UNPAGED);
        } else if (raw == Sort.class) {
            return new AdaptedCodec<>(
                    Sort.class,
                    true,
                    listOf(ResolvableType.forClass(Sort.Order.class)),
                    sort -> List.copyOf(sort.toList()),
                    (List<Sort.Order> orders) -> Sort.by(orders));
        } else if (raw == Sort.Order.class) {
            return fixed(
                    Sort.Order.class,
                    OrderParts.class,
                    o -> new OrderParts(o.getDirection(), o.getProperty(), o.isIgnoreCase(), o.getNullHandling()),
                    p -> new Sort.Order(p.direction(), p.property(), p.ignoreCase(), p.nulls()));
        }
        return null;
    }

    private static PageParts<?> partsOf(Page<?> page) {
        return new PageParts<>(page.getContent(), page.getPageable(), page.getTotalElements());
    }

    private static SliceParts<?> partsOf(Slice<?> slice) {
        return new SliceParts<>(slice.getContent(), slice.getPageable(), slice.hasNext());
    }

    private <T extends Pageable> TypeCodec unpaged(Class<T> type) {
        return fixed(type, Sort.class, Pageable::getSort, sort -> type.cast(Pageable.unpaged(sort)));
    }

    /** Adapts a type that cannot be changed. */
    private <T, S> TypeCodec fixed(Class<T> type, Class<S> standIn, Function<T, S> to, Function<S, T> from) {
        return new AdaptedCodec<>(type, true, of(standIn), to, from);
    }

    private TypeCodec listOf(ResolvableType element) {
        return codecs.apply(ResolvableType.forClassWithGenerics(List.class, element));
    }

    private TypeCodec of(Class<?> type) {
        return codecs.apply(ResolvableType.forClass(type));
    }

    /**
     * Stores {@code HttpHeaders} as a map, as field by field they would stop ignoring the case of names. It is loaded
     * only where there is spring-web.
     */
    private static final class Headers {
        static TypeCodec codec(Function<ResolvableType, TypeCodec> codecs) {
            ResolvableType map = ResolvableType.forClassWithGenerics(
                    Map.class,
                    ResolvableType.forClass(String.class),
                    ResolvableType.forClassWithGenerics(List.class, String.class));
            return new AdaptedCodec<>(HttpHeaders.class, false, codecs.apply(map), Headers::toMap, Headers::fromMap) {
                /** An HTTP client's response has a read-only subclass. */
                @Override
                boolean coversSubclasses() {
                    return true;
                }
            };
        }

        private static Map<String, List<String>> toMap(HttpHeaders headers) {
            Map<String, List<String>> map = new LinkedHashMap<>();
            headers.forEach(map::put);
            return map;
        }

        private static HttpHeaders fromMap(Map<String, List<String>> map) {
            HttpHeaders headers = new HttpHeaders();
            map.forEach((name, values) -> headers.put(name, new ArrayList<>(values)));
            return headers;
        }
    }
}
