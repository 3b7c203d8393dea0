package dev.latchkey.spring;

import dev.latchkey.LockContext;
import java.util.Optional;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/**
 * The {@link LockContext} for code that no thread owns: a {@code Mono}, a {@code Flux}, a suspending function or a
 * {@code Flow}. In Kotlin, call {@code ReactiveLockContext.current().awaitSingle()}.
 */
public final class ReactiveLockContext {
    private ReactiveLockContext() {}

    /** The innermost lock of the subscription. Outside any lock it signals {@link IllegalStateException}. */
    public static Mono<LockContext> current() {
        return Mono.deferContextual(context -> Mono.just(find(context)
                .orElseThrow(() -> new IllegalStateException("ReactiveLockContext.current() was subscribed to outside"
                        + " any lock. It must be part of the publisher that the locked method returns."))));
    }

    /** The innermost lock in a Reactor context, or empty outside any lock. */
    public static Optional<LockContext> find(ContextView context) {
        return context.getOrEmpty(LockContext.class);
    }
}
