import static java.util.stream.Collectors.joining;

import dev.notelith.client.Edits;
import dev.notelith.client.Events;
import dev.notelith.client.Notelith;
import dev.notelith.client.NotelithException;
import dev.notelith.client.Operations;
import dev.notelith.v1.AsOf;
import dev.notelith.v1.ContextNote;
import dev.notelith.v1.Edit;
import dev.notelith.v1.EventFormat;
import dev.notelith.v1.Fact;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZonedDateTime;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Calls every helper for tests/clients/test_helpers.py, given an address and a source. */
final class Helpers {
  private Helpers() {}

  public static void main(String[] arguments) {
    try (var client = Notelith.builder().address(arguments[0]).source(arguments[1]).connect()) {
      useNotes(client);
      useMemory(client);
    }
  }

  private static void useNotes(Notelith client) {
    var edited =
        client.edit(
            "Plan",
            Edits.append("The end."),
            Edits.prepend("The start."),
            Edits.findReplace("teh", "the", 2),
            Edits.replaceSection("One", "new words", true),
            Edits.insertBeforeSection("Two", "before two"),
            Edits.insertAfterHeading("Two", "under two"),
            Edits.appendToSection("One", "after one", true),
            Edits.setField("Due Days", 3),
            Edits.removeField("draft"),
            Edits.addObservation("risk", "wind", List.of("sky"), "at sea"),
            Edits.removeObservation("risk", "rain"),
            Edits.addRelation("cites", "Types", "twice"),
            Edits.removeRelation("blocks", "Gone"),
            Edits.setInlineField("owner", "Oda"),
            Edits.removeInlineField("stale"),
            Edits.setTask("pack", true),
            Edits.setTask("book", "/"));
    equal(client.fields("Plan"), Map.of("due_days", 3L, "owner", "Oda", "risk", "wind"));

    var values = new HashMap<String, Object>();
    values.put("text", "7");
    values.put("count", 9007199254740993L);
    values.put("reals", List.of(2.0, 2.5, 1e21, 1e-7));
    values.put("flag", true);
    values.put("none", null);
    values.put("nested", Map.of("list", List.of(1L, "1", false, "a \"b\"\n\\")));
    values.put("day", LocalDate.of(2026, 7, 20));
    values.put("moment", ZonedDateTime.parse("2026-07-20T14:30Z"));
    var settings = values.keySet().stream().map(key -> Edits.setField(key, values.get(key)));
    var batch =
        client.batch(
            Operations.write("Types.md", "# Types\n".getBytes(StandardCharsets.UTF_8)),
            Operations.edit("Types", settings.toArray(Edit[]::new)),
            Operations.move("Old", "New.md"),
            Operations.delete("Gone"));
    long revisions = batch.getRevision() - edited.getRevision();
    say("batch", batch.getResultsCount() + " results in " + revisions + " revision");
    equal(client.frontmatter("Types"), values);
    equal(client.withSource("shared").fields("Soup"), Map.of("serves", 4L));

    var stale = Operations.delete("Types", it -> it.setEtag(edited.getNote().getEtag()));
    say("stale batch", reason(() -> client.batch(Operations.write("Plan.md", "Lost."), stale)));
    var trial =
        client.edit("Plan", List.of(Edits.append("Tried.")), it -> it.setValidateOnly(true));
    say("trial", trial.getNote().getContent().contains("Tried."));
    say("missing", reason(() -> client.frontmatter("Gone")));

    var near = client.context("Plan", it -> it.setDepth(0)).getNotesList();
    say("context", near.stream().map(ContextNote::getPath).collect(joining(",")));
    var late =
        client.context(
            "new words", it -> it.getSinceBuilder().setSeconds(year(2100).getEpochSecond()));
    say("context since 2100", late.getNotesCount());
  }

  private static void useMemory(Notelith client) {
    var first = client.observe(Events.text("I live in Oslo.", "Oda", year(2020)));
    say("observe", first.getIngested().getCreated());
    client.observe(Events.text("I live in Lisbon.", "Oda", year(2024)));
    say("facts", values(client.facts("Oda").getFactsList()));
    say("facts in 2021", values(client.facts("Oda", year(2021)).getFactsList()));
    var before = AsOf.newBuilder().setRevision(first.getRevision());
    say(
        "facts known before",
        values(client.facts("Oda", it -> it.setKnownAt(before)).getFactsList()));
    say("facts of every page", client.withSource("shared").facts("Bo").getFactsCount());

    var note = client.remember("Oda prefers tea.", it -> it.addKeywords("drinks")).getNote();
    say("remember", note.getContent() + " " + String.join(",", note.getKeywordsList()));
    var recalled = client.recall("Where do I live, and do I like tea?", it -> it.setSpeaker("Oda"));
    say("recall", values(recalled.getFactsList()) + ", " + recalled.getNotes(0).getContent());
    String mail = "From: bo@example.test\nSubject: Hello\n\nHello.\n";
    var file =
        Events.file("a.eml", EventFormat.EVENT_FORMAT_EMAIL, mail.getBytes(StandardCharsets.UTF_8));
    var ingested = client.ingest(List.of(Events.text("It rains."), file, Events.text("")));
    say("ingest", ingested.getCreated() + " created, " + ingested.getFailedCount() + " failed");
  }

  private static Instant year(int number) {
    return Instant.parse(number + "-01-01T00:00:00Z");
  }

  private static String values(List<Fact> facts) {
    return facts.stream().map(Fact::getValue).collect(joining(","));
  }

  private static String reason(Runnable call) {
    try {
      call.run();
      return "none";
    } catch (NotelithException refusal) {
      return refusal.reason();
    }
  }

  private static void equal(Map<String, ?> got, Map<String, ?> wanted) {
    if (!got.equals(wanted)) {
      throw new AssertionError("got " + got + ", wanted " + wanted);
    }
  }

  private static void say(String label, Object value) {
    System.out.println(label + ": " + value);
  }
}
