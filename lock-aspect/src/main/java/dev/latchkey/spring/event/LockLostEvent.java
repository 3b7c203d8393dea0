package dev.latchkey.spring.event;

import dev.latchkey.LockLostException;

/**
 * This instance lost a lock that it held. Published on a background thread, also where the caller gets no exception.
 *
 * @param label the lock's name or method, as in the metrics
 * @param exception names the key and the reason
 */
public record LockLostEvent(String label, LockLostException exception) {}
