package cn.dev33.satoken;

import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;

/** Stands in for Sa-Token's aspect, which Weir knows by its package. It has no order, so it would run last. */
@Aspect
public class LoginAspect {

    public volatile boolean signedIn = true;

    @Around("execution(* secret())")
    public Object check(ProceedingJoinPoint call) throws Throwable {
        if (!signedIn) {
            throw new SecurityException("Nobody has signed in");
        }
        return call.proceed();
    }
}
