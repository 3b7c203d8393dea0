/** Keeps locks until a transaction completes, and checks them before it commits. */
@NullMarked
package dev.latchkey.internal.transaction;

import org.jspecify.annotations.NullMarked;
