package dev.latchkey;

import org.jspecify.annotations.Nullable;

/** The body ran, and the lock was lost before it ended. Whatever the body threw is the cause. */
public class LockLostException extends LockException {
    private static final long serialVersionUID = 1L;

    /** Creates an exception about {@code key}; the cause is what the body threw, if anything. */
    public LockLostException(String key, String message, @Nullable Throwable cause) {
        super(key, message, cause);
    }
}
