/** The actuator endpoint and the health indicator. */
@NullMarked
package dev.latchkey.spring.internal.actuator;

import org.jspecify.annotations.NullMarked;
