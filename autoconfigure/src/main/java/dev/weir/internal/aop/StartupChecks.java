package dev.weir.internal.aop;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Plans every annotated method of every bean, lazy ones too, and stops start-up with all the mistakes found. */
public final class StartupChecks implements SmartInitializingSingleton {

    private final ConfigurableListableBeanFactory beans;
    private final Problems inSettings;

    public StartupChecks(ConfigurableListableBeanFactory beans, Problems inSettings) {
        this.beans = beans;
        this.inSettings = inSettings;
    }

    @Override
    public void afterSingletonsInstantiated() {
        Problems problems = new Problems();
        problems.addAll(inSettings);
        Set<Class<?>> beanClasses = beanClasses();
        for (String name : beans.getBeanNamesForType(Plans.class)) {
            Plans<?> plans = (Plans<?>) beans.getBean(name);
            beanClasses.forEach(beanClass -> plans.check(beanClass, problems));
            plans.finish(problems);
        }
        problems.throwIfAny();
    }

    private Set<Class<?>> beanClasses() {
        Set<Class<?>> classes = new LinkedHashSet<>();
        for (String name : List.of(beans.getBeanNamesForType(Object.class))) {
            Class<?> type = AutoProxyUtils.determineTargetClass(beans, name);
            if (type != null) {
                classes.add(type);
            }
        }
        return classes;
    }
}
