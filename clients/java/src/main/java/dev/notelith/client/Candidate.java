package dev.notelith.client;

import com.google.common.collect.Iterators;
import dev.notelith.v1.FailedFile;
import dev.notelith.v1.File;
import java.util.Iterator;

/** A file to import, or why it cannot be sent. Exactly one of the two is null. */
record Candidate(File file, FailedFile failure) {
  /** The server's limit {@code note_bytes}. Far over it, one file would end the whole stream. */
  static final int NOTE_BYTES = 16 << 20;

  static Iterator<Candidate> of(Iterator<File> files) {
    return Iterators.transform(files, Candidate::of);
  }

  static Candidate of(File file) {
    boolean fits = file.getData().size() <= NOTE_BYTES;
    return fits ? new Candidate(file, null) : tooLarge(file.getPath());
  }

  static Candidate tooLarge(String path) {
    return failed(path, "over the limit note_bytes (" + NOTE_BYTES + ")", "LIMIT_EXCEEDED");
  }

  static Candidate unreadable(String path, Exception error) {
    return failed(path, Errors.describe(error), "UNREADABLE_NOTE");
  }

  private static Candidate failed(String path, String reason, String errorReason) {
    var failure = FailedFile.newBuilder().setPath(path).setReason(reason);
    return new Candidate(null, failure.setErrorReason(errorReason).build());
  }
}
