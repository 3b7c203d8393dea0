/** Distributed locks in code: start at {@link dev.latchkey.LockManager}. */
@NullMarked
package dev.latchkey;

import org.jspecify.annotations.NullMarked;
