package dev.weir.web.internal;

import dev.weir.internal.caller.Callers;
import dev.weir.limit.internal.admission.CallServices;
import dev.weir.limit.internal.admission.CallerLimits;
import dev.weir.limit.internal.model.LimitClock;
import dev.weir.web.internal.caller.TrustedProxies;
import java.util.Set;

/** What each request needs of the application's settings. */
public record HttpSupport(
        Set<HttpSettings.HeaderStyle> headerStyles,
        TrustedProxies proxies,
        Callers callers,
        LimitClock clock,
        CallServices services,
        CallerLimits limits,
        PathRules rules) {}
