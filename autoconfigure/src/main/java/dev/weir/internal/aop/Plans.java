package dev.weir.internal.aop;

import dev.weir.internal.config.Problems;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanFactoryAware;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.data.repository.Repository;

/**
 * One feature's plans, one for each annotated method in the application. {@link StartupChecks} fills every bean of
 * this type.
 *
 * @param <P> the feature's plan
 */
public final class Plans<P> implements BeanFactoryAware {

    private record Planned<P>(@Nullable P plan, Problems problems) {}

    private final List<Class<? extends Annotation>> annotations;
    private final Planner<P> planner;
    private final Map<AdvisedMethod, Planned<P>> byMethod = new HashMap<>();
    private final Map<Class<?>, Map<Method, Planned<P>>> byInvocation = new ConcurrentHashMap<>();

    private @Nullable ListableBeanFactory beans;

    public Plans(List<Class<? extends Annotation>> annotations, Planner<P> planner) {
        this.annotations = annotations;
        this.planner = planner;
    }

    @Override
    public void setBeanFactory(BeanFactory beans) {
        this.beans = (ListableBeanFactory) beans;
    }

    /** Returns the plan for a call, or null if the method is to be left alone. */
    public @Nullable P get(MethodInvocation invocation) {
        Method method = invocation.getMethod();
        Object target = invocation.getThis();
        Class<?> beanClass = target != null ? target.getClass() : method.getDeclaringClass();
        Map<Method, Planned<P>> ofClass = byInvocation.get(beanClass);
        Planned<P> planned = ofClass != null ? ofClass.get(method) : null;
        if (planned == null) {
            if (ofClass == null) {
                check(beanClass, new Problems()); // A call during start-up may need what a sibling method declares.
            }
            planned = plan(AdvisedMethod.of(method, beanClass));
            planned.problems().throwIfAny();
            byInvocation
                    .computeIfAbsent(beanClass, c -> new ConcurrentHashMap<>())
                    .put(method, planned);
        }
        return planned.plan();
    }

    /** Plans a class's annotated methods, and returns whether a proxy could advise any of them. */
    boolean check(Class<?> beanClass, Problems problems) {
        boolean advisable = false;
        for (AdvisedMethod advised : AdvisedMethod.annotatedIn(beanClass, annotations)) {
            problems.addAll(plan(advised).problems());
            advisable |= advised.whyNotAdvisable() == null;
        }
        return advisable;
    }

    synchronized void finish(Collection<Class<?>> beanClasses, Problems problems) {
        planner.finish(beanClasses, problems);
    }

    /** A repository passes a fragment's method on to the fragment's own bean, which is advised too. */
    private boolean isLeftToFragment(AdvisedMethod advised) {
        Class<?> fragment = advised.method().getDeclaringClass();
        ListableBeanFactory all = beans;
        return all != null
                && Repository.class.isAssignableFrom(advised.type())
                && advised.type().isInterface()
                && !Repository.class.isAssignableFrom(fragment)
                && new AdvisedMethod(fragment, advised.method()).hasAny(annotations)
                && Arrays.stream(all.getBeanNamesForType(fragment, true, false))
                        .anyMatch(name -> !all.isTypeMatch(name, Repository.class));
    }

    private synchronized Planned<P> plan(AdvisedMethod advised) {
        Planned<P> planned = byMethod.get(advised);
        if (planned == null) {
            Problems problems = new Problems();
            String obstacle = advised.whyNotAdvisable();
            if (obstacle != null) {
                problems.add(advised, obstacle);
            }
            planned = new Planned<>(isLeftToFragment(advised) ? null : planner.plan(advised, problems), problems);
            byMethod.put(advised, planned);
        }
        return planned;
    }
}
