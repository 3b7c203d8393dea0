/** The beans and properties that Spring Boot sets up. */
@NullMarked
package dev.latchkey.spring.autoconfigure;

import org.jspecify.annotations.NullMarked;
