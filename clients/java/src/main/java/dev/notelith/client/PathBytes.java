package dev.notelith.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.file.Path;
import java.util.HexFormat;

/**
 * The bytes of a path. The JVM decodes names by the locale, and in a container that is often ASCII.
 * Only a path's URI shows the bytes themselves.
 */
final class PathBytes {
  private PathBytes() {}

  /** The absolute path without a closing slash, or null if its URI has none, as in an archive. */
  static byte[] of(Path place) {
    String uri = place.toUri().getRawPath();
    if (uri == null) {
      return null;
    }
    byte[] escaped = uri.getBytes(UTF_8);
    int end = escaped.length > 1 && uri.endsWith("/") ? escaped.length - 1 : escaped.length;
    var bytes = new ByteArrayOutputStream();
    for (int i = 0; i < end; i++) {
      boolean isEscape = escaped[i] == '%';
      bytes.write(isEscape ? digit(escaped[++i]) << 4 | digit(escaped[++i]) : escaped[i]);
    }
    return bytes.toByteArray();
  }

  /** An absolute path as the store has it: a byte that is not UTF-8 becomes {@code \xNN}. */
  static String text(Path place) {
    // Windows has Unicode names, and its URIs spell a path differently.
    byte[] path = place.getFileSystem().getSeparator().equals("/") ? of(place) : null;
    if (path == null) {
      return place.toString();
    }
    var bytes = ByteBuffer.wrap(path);
    var text = CharBuffer.allocate(4 * path.length);
    var decoder = UTF_8.newDecoder();
    while (decoder.decode(bytes, text, true).isError()) {
      text.put("\\x").put(HexFormat.of().toHexDigits(bytes.get()));
    }
    return text.flip().toString();
  }

  private static int digit(byte hexadecimal) {
    return HexFormat.fromHexDigit(hexadecimal);
  }
}
