package dev.notelith.client;

import static dev.notelith.client.Parameters.each;
import static dev.notelith.client.Parameters.given;
import static dev.notelith.client.Parameters.text;
import static dev.notelith.client.Parameters.with;

import com.google.protobuf.ByteString;
import dev.notelith.v1.DeleteNoteRequest;
import dev.notelith.v1.Edit;
import dev.notelith.v1.EditNoteRequest;
import dev.notelith.v1.MoveNoteRequest;
import dev.notelith.v1.Operation;
import dev.notelith.v1.WriteNoteRequest;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/**
 * Makes the operations of a batch. A last argument such as {@code it -> it.setEtag(etag)} sets a
 * request's other fields.
 */
public final class Operations {
  private Operations() {}

  /** Creates a note, or replaces its text. */
  public static Operation write(String path, String content) {
    return write(path, content, it -> {});
  }

  /** Creates a note, or replaces its bytes. */
  public static Operation write(String path, byte[] data) {
    return write(path, "", it -> it.setData(ByteString.copyFrom(given(data, "data"))));
  }

  /** Writes a note, with options. */
  public static Operation write(
      String path, String content, Consumer<WriteNoteRequest.Builder> options) {
    var request =
        WriteNoteRequest.newBuilder()
            .setPath(text(path, "path"))
            .setContent(text(content, "content"));
    return Operation.newBuilder().setWrite(with(request, options)).build();
  }

  /** Applies edits to a note, in order. */
  public static Operation edit(String ref, Edit... edits) {
    return edit(ref, Arrays.asList(edits), it -> {});
  }

  /** Edits a note, with options. */
  public static Operation edit(
      String ref, List<Edit> edits, Consumer<EditNoteRequest.Builder> options) {
    var request =
        EditNoteRequest.newBuilder().setRef(text(ref, "ref")).addAllEdits(each(edits, "edits"));
    return Operation.newBuilder().setEdit(with(request, options)).build();
  }

  /**
   * Moves a note to a path, or into a folder that ends in a slash, and rewrites the links to it.
   */
  public static Operation move(String ref, String path) {
    return move(ref, path, it -> {});
  }

  /** Moves a note, with options such as a new title. An empty path stays as it is. */
  public static Operation move(String ref, String path, Consumer<MoveNoteRequest.Builder> options) {
    var request = MoveNoteRequest.newBuilder().setRef(text(ref, "ref")).setPath(text(path, "path"));
    return Operation.newBuilder().setMove(with(request, options)).build();
  }

  /** Deletes a note. Its versions stay in history. */
  public static Operation delete(String ref) {
    return delete(ref, it -> {});
  }

  /** Deletes a note, with options. */
  public static Operation delete(String ref, Consumer<DeleteNoteRequest.Builder> options) {
    var request = DeleteNoteRequest.newBuilder().setRef(text(ref, "ref"));
    return Operation.newBuilder().setDelete(with(request, options)).build();
  }
}
