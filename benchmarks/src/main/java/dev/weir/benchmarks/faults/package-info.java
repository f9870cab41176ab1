/** The drill, which times Weir through each fault, and the soak, which checks its promises through random ones. */
@NullMarked
package dev.weir.benchmarks.faults;

import org.jspecify.annotations.NullMarked;
