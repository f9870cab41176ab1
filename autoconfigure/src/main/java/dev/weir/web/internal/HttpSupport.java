package dev.weir.web.internal;

import dev.weir.limit.internal.engine.Admissions;
import dev.weir.limit.internal.model.LimitClock;
import dev.weir.web.internal.caller.Identities;
import dev.weir.web.internal.caller.TrustedProxies;
import java.util.Set;

/** What each request needs of the application's settings. */
public record HttpSupport(
        Set<HttpSettings.HeaderStyle> headerStyles,
        TrustedProxies proxies,
        Identities identities,
        LimitClock clock,
        Admissions admissions) {}
