package dev.latchkey.internal.redis.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.List;

/** A Redis command. */
public record Command(String name, List<byte[]> args) {
    public static Command of(String name, Object... args) {
        return new Command(name, Arrays.stream(args).map(Command::bytes).toList());
    }

    public static byte[] bytes(Object value) {
        return value.toString().getBytes(UTF_8);
    }
}
