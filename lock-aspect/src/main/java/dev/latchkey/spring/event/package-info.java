/** Application events about locks, for {@code @EventListener} methods. */
@NullMarked
package dev.latchkey.spring.event;

import org.jspecify.annotations.NullMarked;
