package dev.weir.sample;

import java.math.BigDecimal;

/** Something for sale. It is immutable, so Weir shares one copy among all callers on a node. */
public record Product(long id, String name, BigDecimal price) {}
