package dev.weir.compatibility.shop;

import dev.weir.geo.GeoIndexes;
import dev.weir.geo.Nearby;
import dev.weir.geo.Position;
import dev.weir.geo.Within;
import java.util.List;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Lets a test use this node's geo indexes. */
@RestController
class GeoController {

    private final GeoIndexes indexes;

    GeoController(GeoIndexes indexes) {
        this.indexes = indexes;
    }

    @GetMapping("/geo/put")
    void put(String index, String member, double latitude) {
        indexes.get(index).put(member, Position.ofLatLon(latitude, 13.4));
    }

    @GetMapping("/geo/near")
    List<String> near(String index, String member) {
        return indexes.get(index).near(member, Within.km(100)).stream()
                .map(Nearby::member)
                .toList();
    }

    @GetMapping("/geo/remove")
    boolean remove(String index, String member) {
        return indexes.get(index).remove(member);
    }

    @GetMapping("/geo/clear")
    void clear(String index) {
        indexes.get(index).clear();
    }
}
