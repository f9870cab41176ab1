package dev.weir.sample;

import static org.springframework.http.HttpStatus.BAD_REQUEST;
import static org.springframework.http.HttpStatus.SERVICE_UNAVAILABLE;

import dev.weir.geo.GeoIndex;
import dev.weir.geo.GeoIndexes;
import dev.weir.geo.Position;
import dev.weir.geo.Within;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.dao.DataAccessException;
import org.springframework.http.ProblemDetail;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** The branches of the shop, in a made-up town, and a search for the nearest. */
@RestController
@RequestMapping("/api/shops")
class ShopController {

    private static final List<Shop> SHOPS = scatter();

    private final GeoIndex index;

    ShopController(GeoIndexes indexes) {
        this.index = indexes.get("shops");
    }

    @GetMapping
    List<Shop> all() {
        return SHOPS;
    }

    @GetMapping("/near")
    List<Hit> near(@RequestParam double lon, @RequestParam double lat, @RequestParam(defaultValue = "1") double km) {
        // Filled on demand, so that the sample starts without Redis and survives an empty one.
        if (index.size() < SHOPS.size()) {
            index.putAll(SHOPS.stream().collect(Collectors.toMap(Shop::name, Shop::position)));
        }
        return index.near(Position.ofLonLat(lon, lat), Within.km(km).limit(5)).stream()
                .map(hit -> new Hit(hit.member(), hit.distance().getValue()))
                .toList();
    }

    @ExceptionHandler
    ProblemDetail badInput(IllegalArgumentException e) {
        return ProblemDetail.forStatusAndDetail(BAD_REQUEST, e.getMessage());
    }

    /** With {@code weir.redis.enabled=false}, an index throws {@link IllegalStateException}. */
    @ExceptionHandler({DataAccessException.class, IllegalStateException.class})
    ProblemDetail noRedis(RuntimeException e) {
        return ProblemDetail.forStatusAndDetail(
                SERVICE_UNAVAILABLE,
                "Geo search failed: "
                        + NestedExceptionUtils.getMostSpecificCause(e).getMessage());
    }

    /** Within 3 km east or west, and 2 km north or south, of 52 N, 5 E. */
    private static List<Shop> scatter() {
        Random random = new Random(11);
        List<Shop> shops = new ArrayList<>();
        for (String name : List.of("Mill", "Heron", "Willow", "Ferry", "Otter", "Reed", "Lock", "Alder")) {
            for (String place : List.of("Lane", "Quay", "Square", "Bridge", "Market")) {
                int cell = shops.size() * 11 % 40; // Each gets its own cell of an 8 by 5 grid.
                double east = cell % 8 + random.nextDouble(0.1, 0.9);
                double north = Math.floorDiv(cell, 8) + random.nextDouble(0.1, 0.9);
                shops.add(new Shop(name + " " + place, 4.958 + east * 0.0105, 51.983 + north * 0.0068));
            }
        }
        return List.copyOf(shops);
    }

    record Shop(String name, double lon, double lat) {
        Position position() {
            return Position.ofLonLat(lon, lat);
        }
    }

    record Hit(String name, double km) {}
}
