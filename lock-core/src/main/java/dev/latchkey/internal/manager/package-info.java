/** The public API on top of the engine: handles, re-entry, several keys and the JDK views. */
@NullMarked
package dev.latchkey.internal.manager;

import org.jspecify.annotations.NullMarked;
