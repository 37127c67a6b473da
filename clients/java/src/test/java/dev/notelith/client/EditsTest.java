package dev.notelith.client;

import static java.util.stream.Collectors.toSet;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.notelith.v1.Edit;
import java.lang.reflect.Method;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

final class EditsTest {
  @Test
  void everyKindOfEditHasAMethod() {
    var kinds = Edit.getDescriptor().getFields().stream().map(field -> field.getJsonName());
    var methods =
        Arrays.stream(Edits.class.getMethods())
            .filter(method -> method.getReturnType() == Edit.class);
    assertEquals(kinds.collect(toSet()), methods.map(Method::getName).collect(toSet()));
  }

  @Test
  void aBadArgumentIsRefusedWithItsPlace() {
    refused(
        "fields.a[1] is not a finite number", () -> Edits.setField("a", List.of(1, Double.NaN)));
    refused("fields.a.at is a date", () -> Edits.setField("a", Map.of("at", LocalDate.EPOCH)));
    refused("fields.a has the type byte[]", () -> Edits.setField("a", new byte[0]));
    refused("heading is null", () -> Edits.replaceSection(null, "a"));
    refused("content is not valid Unicode", () -> Edits.append("\ud800"));
    refused("line cannot be negative", () -> Edits.setTask("a", true, -1));
    refused("edits[1] is null", () -> Operations.edit("a", Edits.append("a"), null));
  }

  private static void refused(String message, Executable call) {
    var refusal = assertThrows(NotelithException.InvalidArgument.class, call);
    assertTrue(refusal.getMessage().contains(message), refusal.getMessage());
  }
}
