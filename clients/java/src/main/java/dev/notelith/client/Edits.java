package dev.notelith.client;

import static dev.notelith.client.Parameters.text;

import dev.notelith.v1.Edit;
import dev.notelith.v1.FindReplace;
import dev.notelith.v1.InlineFieldEdit;
import dev.notelith.v1.InlineFieldMatch;
import dev.notelith.v1.NewObservation;
import dev.notelith.v1.NewRelation;
import dev.notelith.v1.ObservationMatch;
import dev.notelith.v1.RelationMatch;
import dev.notelith.v1.SectionEdit;
import dev.notelith.v1.TaskEdit;
import java.util.List;

/**
 * Makes each kind of {@link Edit}. What an edit looks for must fit exactly once. A line counts from
 * 1, and zero fits any.
 */
public final class Edits {
  private Edits() {}

  /** Adds Markdown at the end, on a line of its own. */
  public static Edit append(String content) {
    return Edit.newBuilder().setAppend(text(content, "content")).build();
  }

  /** Adds Markdown just after the frontmatter. */
  public static Edit prepend(String content) {
    return Edit.newBuilder().setPrepend(text(content, "content")).build();
  }

  /** Replaces literal text that occurs once. */
  public static Edit findReplace(String find, String replace) {
    return findReplace(find, replace, 1);
  }

  /** Replaces literal text that occurs so many times. */
  public static Edit findReplace(String find, String replace, int expectedCount) {
    var edit =
        FindReplace.newBuilder()
            .setFind(text(find, "find"))
            .setReplace(text(replace, "replace"))
            .setExpectedCount(count("expectedCount", expectedCount));
    return Edit.newBuilder().setFindReplace(edit).build();
  }

  /** Keeps the heading, and replaces what is under it. */
  public static Edit replaceSection(String heading, String content) {
    return replaceSection(heading, content, false);
  }

  /** With {@code keepSubsections}, the section ends at the next heading of any level. */
  public static Edit replaceSection(String heading, String content, boolean keepSubsections) {
    var edit = section(heading, content).setKeepSubsections(keepSubsections);
    return Edit.newBuilder().setReplaceSection(edit).build();
  }

  /** Adds Markdown above the heading. */
  public static Edit insertBeforeSection(String heading, String content) {
    return Edit.newBuilder().setInsertBeforeSection(section(heading, content)).build();
  }

  /** Adds Markdown directly under the heading. */
  public static Edit insertAfterHeading(String heading, String content) {
    return Edit.newBuilder().setInsertAfterHeading(section(heading, content)).build();
  }

  /** Adds Markdown at the end of the section. */
  public static Edit appendToSection(String heading, String content) {
    return appendToSection(heading, content, false);
  }

  /** With {@code keepSubsections}, the section ends at the next heading of any level. */
  public static Edit appendToSection(String heading, String content, boolean keepSubsections) {
    var edit = section(heading, content).setKeepSubsections(keepSubsections);
    return Edit.newBuilder().setAppendToSection(edit).build();
  }

  /**
   * Sets a top-level frontmatter key to text, an integer, a float, a boolean or null; to a
   * collection, an array or a map of these; or to a LocalDate, Instant, OffsetDateTime or
   * ZonedDateTime.
   */
  public static Edit setField(String key, Object value) {
    return Edit.newBuilder().setSetField(FieldValues.encode(key, value)).build();
  }

  /** Removes a top-level frontmatter key. */
  public static Edit removeField(String key) {
    return Edit.newBuilder().setRemoveField(text(key, "key")).build();
  }

  /** Adds {@code - [category] content}. */
  public static Edit addObservation(String category, String content) {
    return addObservation(category, content, List.of(), "");
  }

  /** Adds {@code - [category] content #tag (context)}. */
  public static Edit addObservation(
      String category, String content, List<String> tags, String context) {
    var edit =
        NewObservation.newBuilder()
            .setCategory(text(category, "category"))
            .setContent(text(content, "content"))
            .addAllTags(Parameters.each(tags, "tags"))
            .setContext(text(context, "context"));
    return Edit.newBuilder().setAddObservation(edit).build();
  }

  /** Removes an observation. An empty part fits any. */
  public static Edit removeObservation(String category, String content) {
    return removeObservation(category, content, 0);
  }

  /** Removes the observation on a line. */
  public static Edit removeObservation(String category, String content, int line) {
    var edit =
        ObservationMatch.newBuilder()
            .setCategory(text(category, "category"))
            .setContent(text(content, "content"))
            .setLine(count("line", line));
    return Edit.newBuilder().setRemoveObservation(edit).build();
  }

  /** Adds {@code - type [[target]]}. */
  public static Edit addRelation(String type, String target) {
    return addRelation(type, target, "");
  }

  /** Adds {@code - type [[target]] (context)}. */
  public static Edit addRelation(String type, String target, String context) {
    var edit =
        NewRelation.newBuilder()
            .setType(text(type, "type"))
            .setTarget(text(target, "target"))
            .setContext(text(context, "context"));
    return Edit.newBuilder().setAddRelation(edit).build();
  }

  /** Removes a relation. An empty part fits any. */
  public static Edit removeRelation(String type, String target) {
    return removeRelation(type, target, 0);
  }

  /** Removes the relation on a line. */
  public static Edit removeRelation(String type, String target, int line) {
    var edit =
        RelationMatch.newBuilder()
            .setType(text(type, "type"))
            .setTarget(text(target, "target"))
            .setLine(count("line", line));
    return Edit.newBuilder().setRemoveRelation(edit).build();
  }

  /** Sets or adds {@code key:: value}. The value is one line of Markdown. */
  public static Edit setInlineField(String key, String value) {
    return setInlineField(key, value, 0);
  }

  /** Sets or adds an inline field on a line. */
  public static Edit setInlineField(String key, String value, int line) {
    var edit =
        InlineFieldEdit.newBuilder()
            .setKey(text(key, "key"))
            .setValue(text(value, "value"))
            .setLine(count("line", line));
    return Edit.newBuilder().setSetInlineField(edit).build();
  }

  /** Removes {@code key:: value}. */
  public static Edit removeInlineField(String key) {
    return removeInlineField(key, 0);
  }

  /** Removes the inline field on a line. */
  public static Edit removeInlineField(String key, int line) {
    var edit = InlineFieldMatch.newBuilder().setKey(text(key, "key")).setLine(count("line", line));
    return Edit.newBuilder().setRemoveInlineField(edit).build();
  }

  /** Ticks or unticks the task that has this text. */
  public static Edit setTask(String text, boolean done) {
    return setTask(text, done, 0);
  }

  /** Ticks or unticks the task on a line. The text may be empty. */
  public static Edit setTask(String text, boolean done, int line) {
    return Edit.newBuilder().setSetTask(task(text, line).setDone(done)).build();
  }

  /** Gives the task that has this text a marker, such as {@code /} or {@code DOING}. */
  public static Edit setTask(String text, String marker) {
    return setTask(text, marker, 0);
  }

  /** Gives the task on a line a marker. The text may be empty. */
  public static Edit setTask(String text, String marker, int line) {
    return Edit.newBuilder().setSetTask(task(text, line).setMarker(text(marker, "marker"))).build();
  }

  private static SectionEdit.Builder section(String heading, String content) {
    return SectionEdit.newBuilder()
        .setHeading(text(heading, "heading"))
        .setContent(text(content, "content"));
  }

  private static TaskEdit.Builder task(String text, int line) {
    return TaskEdit.newBuilder().setText(text(text, "text")).setLine(count("line", line));
  }

  private static int count(String name, int value) {
    return (int) QueryOptions.checked(name, value);
  }
}
