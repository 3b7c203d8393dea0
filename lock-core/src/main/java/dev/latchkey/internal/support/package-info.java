/** Small tools that the other packages share. */
@NullMarked
package dev.latchkey.internal.support;

import org.jspecify.annotations.NullMarked;
