package dev.latchkey;

/** Whether a holder writes or only reads. Holders of different modes never hold a key together. */
public enum LockMode {
    /** The writer: alone, unless it asks for more than one permit. */
    EXCLUSIVE,
    /** Shares the key with other readers. */
    READ
}
