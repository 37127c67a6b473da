package dev.notelith.client;

import com.google.common.primitives.Bytes;
import com.google.protobuf.ByteString;
import com.google.protobuf.Timestamp;
import com.google.protobuf.UnsafeByteOperations;
import dev.notelith.v1.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Instant;

/** A name in a folder, read as UTF-8 whatever the locale. If it is not UTF-8, it is inexact. */
record FolderEntry(Path place, String name, boolean isExact) {
  static FolderEntry of(Path place) {
    String name = place.getFileName().toString();
    for (int i = 0; i < name.length(); i++) {
      if (name.charAt(i) > 0x7F) {
        return ofRawName(place, name);
      }
    }
    return new FolderEntry(place, name, true);
  }

  private static FolderEntry ofRawName(Path place, String decoded) {
    byte[] path = PathBytes.of(place);
    if (path == null) {
      return new FolderEntry(place, decoded, true);
    }
    ByteString name = ByteString.copyFrom(path).substring(Bytes.lastIndexOf(path, (byte) '/') + 1);
    return new FolderEntry(place, name.toStringUtf8(), name.isValidUtf8());
  }

  /** A file called just {@code .md} has no extension. */
  boolean isNote() {
    return hasExtension(".md") || hasExtension(".markdown") || hasExtension(".mdx");
  }

  private boolean hasExtension(String extension) {
    int stem = name.length() - extension.length();
    return stem > 0 && name.regionMatches(true, stem, extension, 0, extension.length());
  }

  /** macOS keeps a file's attributes in {@code ._name}, and Emacs its lock in {@code .#name}. */
  boolean isHidden(boolean isFolder) {
    return isFolder ? name.startsWith(".") : name.startsWith("._") || name.startsWith(".#");
  }

  Candidate read(String path, BasicFileAttributes status) throws IOException {
    if (!status.isRegularFile()) {
      throw new IOException("not a regular file");
    }
    if (status.size() > Candidate.NOTE_BYTES) {
      return Candidate.tooLarge(path);
    }
    Instant written = status.lastModifiedTime().toInstant();
    var time = Timestamp.newBuilder().setSeconds(written.getEpochSecond());
    var file = File.newBuilder().setPath(path).setWriteTime(time.setNanos(written.getNano()));
    return Candidate.of(file.setData(bytes((int) status.size())).build());
  }

  /** Asks for one byte more than is expected, so that one read both fills and finds the end. */
  private ByteString bytes(int expected) throws IOException {
    try (InputStream in = Files.newInputStream(place)) {
      byte[] buffer = new byte[expected + 1];
      int size = Math.max(0, in.read(buffer));
      ByteString start = UnsafeByteOperations.unsafeWrap(buffer, 0, size);
      if (size == expected) {
        return start;
      }
      return start.concat(ByteString.copyFrom(in.readNBytes(Candidate.NOTE_BYTES + 1 - size)));
    }
  }
}
