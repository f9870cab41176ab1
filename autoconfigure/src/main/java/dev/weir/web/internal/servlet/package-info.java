/** Limits in a servlet container and Spring MVC. Not API. */
@NullMarked
package dev.weir.web.internal.servlet;

import org.jspecify.annotations.NullMarked;
