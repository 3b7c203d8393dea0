/** Starts Redis, the database and two instances, for the demo and for the page. */
@NullMarked
package dev.latchkey.sample.launcher;

import org.jspecify.annotations.NullMarked;
