package org.apache.shiro;

import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;

/** Stands in for Shiro's advisor, which Weir knows by its package. */
public class LoginAdvisor extends NameMatchMethodPointcutAdvisor {

    private static final long serialVersionUID = 1L;

    public volatile boolean signedIn = true;

    @SuppressWarnings("this-escape")
    public LoginAdvisor() {
        setMappedName("secret");
        setAdvice((MethodInterceptor) call -> {
            if (!signedIn) {
                throw new SecurityException("Nobody has signed in");
            }
            return call.proceed();
        });
    }
}
