package dev.weir.internal.aop;

import dev.weir.internal.config.Problems;
import java.util.LinkedHashMap;
import java.util.Map;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/** Plans every annotated method of every bean, lazy ones too, and stops start-up with all the mistakes found. */
public record StartupChecks(ConfigurableListableBeanFactory beans, Problems inSettings)
        implements SmartInitializingSingleton {

    private static final String TEST_OVERRIDES =
            "org.springframework.test.context.bean.override.internalBeanOverrideRegistry";

    @Override
    public void afterSingletonsInstantiated() {
        Problems problems = new Problems();
        problems.addAll(inSettings);
        Map<String, Class<?>> beanClasses = beanClasses(beans);
        for (String name : beans.getBeanNamesForType(Plans.class)) {
            Plans<?> plans = (Plans<?>) beans.getBean(name);
            beanClasses.forEach((bean, beanClass) -> {
                if (plans.check(beanClass, problems) && missedItsProxy(bean, beanClass)) {
                    problems.add(
                            ClassUtils.getShortName(beanClass),
                            "bean '" + bean + "' was created before it could get a proxy, so its annotations would do"
                                    + " nothing. A post-processor depends on it: make that dependency @Lazy");
                }
            });
            plans.finish(beanClasses.values(), problems);
        }
        problems.throwIfAny();
    }

    /** A mock that a test puts in a bean's place has no proxy either, and needs none. */
    private boolean missedItsProxy(String name, Class<?> beanClass) {
        Object singleton = beans.getSingleton(name);
        return beans.containsBeanDefinition(name)
                && beanClass.isInstance(singleton)
                && !AopUtils.isAopProxy(singleton)
                && !beans.containsBean(TEST_OVERRIDES);
    }

    /** Returns the class of each bean, behind any proxy, by the bean's name. */
    public static Map<String, Class<?>> beanClasses(ConfigurableListableBeanFactory beans) {
        Map<String, Class<?>> classes = new LinkedHashMap<>();
        for (String name : beans.getBeanNamesForType(Object.class)) {
            Class<?> type = AutoProxyUtils.determineTargetClass(beans, name);
            if (type != null) {
                classes.put(name, type);
            }
        }
        return classes;
    }

    /** Whether there is a bean of a type whose library may be absent. */
    public static boolean hasBeanOf(String type, ConfigurableListableBeanFactory beans) {
        ClassLoader loader = beans.getBeanClassLoader();
        return ClassUtils.isPresent(type, loader)
                && beans.getBeanNamesForType(ClassUtils.resolveClassName(type, loader)).length > 0;
    }
}
