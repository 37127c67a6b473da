package dev.notelith.client;

import static java.util.Objects.requireNonNull;

import java.util.function.Consumer;

/** How to import. Each method returns a changed copy. */
public final class ImportOptions {
  final boolean strict;
  final int batchFiles;
  final Consumer<ImportProgress> progress;

  private ImportOptions(boolean strict, int batchFiles, Consumer<ImportProgress> progress) {
    this.strict = strict;
    this.batchFiles = batchFiles;
    this.progress = progress;
  }

  /** Not strict, in batches of 20,000 files or 16 MiB. */
  public static ImportOptions defaults() {
    return new ImportOptions(false, 20_000, progress -> {});
  }

  /** Refuses each file that has a finding, instead of storing it and reporting the finding. */
  public ImportOptions strict() {
    return new ImportOptions(true, batchFiles, progress);
  }

  /** The most files in a batch. Each batch is one revision. */
  public ImportOptions batchFiles(int files) {
    if (files < 1) {
      throw Errors.invalid("batchFiles", "a batch needs at least one file, not " + files);
    }
    return new ImportOptions(strict, files, progress);
  }

  /** Called on the importing thread after each batch is stored. It may throw to stop the import. */
  public ImportOptions onProgress(Consumer<ImportProgress> listener) {
    return new ImportOptions(strict, batchFiles, requireNonNull(listener));
  }
}
