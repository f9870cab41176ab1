/** What reflection tells of Kotlin's classes. It loads no class of Kotlin's, which is optional. Not API. */
@NullMarked
package dev.weir.internal.kotlin;

import org.jspecify.annotations.NullMarked;
