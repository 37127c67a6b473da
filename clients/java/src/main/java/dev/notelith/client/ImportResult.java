package dev.notelith.client;

import dev.notelith.v1.Dialect;
import dev.notelith.v1.FailedFile;
import dev.notelith.v1.Finding;
import dev.notelith.v1.Warning;
import java.util.List;
import java.util.Map;

/**
 * What an import did.
 *
 * @param revision the store's revision after the last batch
 * @param created how many notes are new
 * @param updated how many notes have new bytes
 * @param unchanged how many were as sent already, including any whose answer was lost in a break
 * @param failed the files that were not stored, in the order of their paths
 * @param findings where stored notes depart from their schemas
 * @param warnings what the parser had to work around
 * @param unknownTypes how many of the notes written have each type that nothing declares
 * @param sourceFolder the source's folder if another was imported, or else empty. A binding writes
 *     the notes there.
 * @param newDialect the dialect that the source took from the folder, if it had no notes and no
 *     dialect
 * @param suggestedDialect the folder's dialect, if the source has notes and no dialect. It is told
 *     only once.
 */
public record ImportResult(
    long revision,
    long created,
    long updated,
    long unchanged,
    List<FailedFile> failed,
    List<Finding> findings,
    List<Warning> warnings,
    Map<String, Long> unknownTypes,
    String sourceFolder,
    Dialect newDialect,
    Dialect suggestedDialect) {

  /** A result that names no dialect. */
  public ImportResult(
      long revision,
      long created,
      long updated,
      long unchanged,
      List<FailedFile> failed,
      List<Finding> findings,
      List<Warning> warnings,
      Map<String, Long> unknownTypes,
      String sourceFolder) {
    this(
        revision,
        created,
        updated,
        unchanged,
        failed,
        findings,
        warnings,
        unknownTypes,
        sourceFolder,
        Dialect.DIALECT_UNSPECIFIED,
        Dialect.DIALECT_UNSPECIFIED);
  }

  /** A result with an empty {@code sourceFolder}. */
  public ImportResult(
      long revision,
      long created,
      long updated,
      long unchanged,
      List<FailedFile> failed,
      List<Finding> findings,
      List<Warning> warnings,
      Map<String, Long> unknownTypes) {
    this(revision, created, updated, unchanged, failed, findings, warnings, unknownTypes, "");
  }
}
