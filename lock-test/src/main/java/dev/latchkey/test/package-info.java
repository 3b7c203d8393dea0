/** Locks for tests, with no Redis: start at {@link dev.latchkey.test.InMemoryLocks}. */
@NullMarked
package dev.latchkey.test;

import org.jspecify.annotations.NullMarked;
