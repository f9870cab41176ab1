package dev.weir.cache.internal.spring;

import dev.weir.cache.WeirCacheManager;
import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.core.NamedCache;
import dev.weir.internal.aop.StartupChecks;
import dev.weir.internal.config.Names;
import java.io.IOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.CacheManager;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.ClassUtils;

/** Warns of a name that is two caches: one of Weir's, and one of another manager. An eviction would reach only one. */
public record SharedNames(
        ConfigurableListableBeanFactory beans,
        CacheRegistry registry,
        SpringAnnotations annotations,
        boolean weirIsTheManager)
        implements SmartInitializingSingleton {
    private static final Log LOG = LogFactory.getLog(SharedNames.class);

    @Override
    public void afterSingletonsInstantiated() {
        Map<String, NamedCache> weirs = new HashMap<>();
        for (NamedCache cache : registry.caches()) {
            if (!cache.definition().cachedMethods().isEmpty()
                    || !cache.definition().invalidatingMethods().isEmpty()) {
                weirs.put(Names.identity(cache.name()), cache);
            }
        }
        if (weirs.isEmpty()) {
            return;
        }
        findUses((name, user) -> {
            NamedCache cache = weirs.remove(Names.identity(name));
            if (cache != null) {
                LOG.warn("The cache '" + Names.printable(cache.name()) + "' of Weir's annotations is also named by "
                        + user + ". These are two caches, and an eviction from one leaves stale values in the other. "
                        + (registry.servesSpring()
                                ? "Let WeirCacheManager serve that name"
                                : "Set weir.spring-cache.enabled=true to make them one")
                        + ", or use two names");
            }
        });
    }

    private void findUses(BiConsumer<String, String> uses) {
        Map<String, CacheManager> managers = new HashMap<>(beans.getBeansOfType(CacheManager.class));
        managers.values().removeIf(WeirCacheManager.class::isInstance);
        for (SpringAnnotations.Use use : annotations.uses()) {
            boolean elsewhere = use.usesDefaultManager()
                    ? !weirIsTheManager
                    : !registry.servesSpring()
                            || managers.containsKey(use.operation().getCacheManager());
            if (elsewhere) {
                uses.accept(use.name(), "Spring's cache annotation on " + use.method());
            }
        }
        Collection<String> own = beans.getBeansOfType(WeirCacheManager.class).values().stream()
                .flatMap(weir -> weir.getCacheNames().stream())
                .toList();
        // A manager that is built on Weir's lists Weir's caches too.
        managers.forEach((bean, manager) -> manager.getCacheNames().stream()
                .filter(name -> !own.contains(name) || !(manager.getCache(name) instanceof SpringCache))
                .forEach(name -> uses.accept(name, "the CacheManager bean '" + bean + "'")));
        if (!weirIsTheManager && !managers.isEmpty()) {
            for (Class<?> type : StartupChecks.beanClasses(beans).values()) {
                textsUsedWithAManager(ClassUtils.getUserClass(type))
                        .forEach(text -> uses.accept(text, type.getSimpleName() + ", which uses a CacheManager"));
            }
        }
    }

    /** Most managers learn a name only when it is first used, so the class's string constants are the only early sign. */
    private static Set<String> textsUsedWithAManager(Class<?> type) {
        Set<String> texts = new HashSet<>();
        try {
            if (Stream.of(type.getDeclaredFields())
                    .noneMatch(field -> CacheManager.class.isAssignableFrom(field.getType()))) {
                return texts;
            }
            new ClassReader(new ClassPathResource(ClassUtils.getClassFileName(type), type).getContentAsByteArray())
                    .accept(
                            new ClassVisitor(SpringAsmInfo.ASM_VERSION) {
                                @Override
                                public MethodVisitor visitMethod(
                                        int access,
                                        String name,
                                        String descriptor,
                                        @Nullable String signature,
                                        String @Nullable [] exceptions) {
                                    return new MethodVisitor(SpringAsmInfo.ASM_VERSION) {
                                        @Override
                                        public void visitLdcInsn(Object constant) {
                                            if (constant instanceof String text) {
                                                texts.add(text);
                                            }
                                        }
                                    };
                                }
                            },
                            ClassReader.SKIP_DEBUG);
        } catch (IOException | LinkageError unreadable) {
            LOG.debug("Cannot look for cache names in " + type, unreadable);
        }
        return texts;
    }
}
