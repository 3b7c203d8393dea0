/** Locks by annotation: start at {@link dev.latchkey.spring.DistributedLock}. */
@NullMarked
package dev.latchkey.spring;

import org.jspecify.annotations.NullMarked;
