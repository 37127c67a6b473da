package dev.notelith.client;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

final class FolderTest {
  @TempDir Path root;

  private List<String> walk() {
    var found = new ArrayList<String>();
    new FolderWalk(root)
        .forEachRemaining(
            each ->
                found.add(
                    each.file() == null
                        ? each.failure().getPath() + ": " + each.failure().getReason()
                        : each.file().getPath()));
    return found;
  }

  private static boolean ignores(String rules, String path) {
    boolean isFolder = path.endsWith("/");
    return new Gitignore(null, "", rules.getBytes(UTF_8))
        .verdict(isFolder ? path.substring(0, path.length() - 1) : path, isFolder)
        .orElse(false);
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void namesAreUtf8InAnyLocale() throws IOException {
    for (String name : List.of("Troms%C3%B8/%E8%AA%9E%20+%25.md", "caf%E9.md", "caf%E9.png")) {
      Path file = Path.of(URI.create(root.toUri() + name));
      Files.createDirectories(file.getParent());
      Files.writeString(file, "text");
    }
    assertEquals(List.of("Tromsø/語 +%.md", "caf\uFFFD.md: the name is not valid UTF-8"), walk());
  }

  @Test
  void theLargestNoteIsReadAndALargerOneIsListed() throws IOException {
    Files.write(root.resolve("a.md"), new byte[16 << 20]);
    Files.write(root.resolve("b.md"), new byte[(16 << 20) + 1]);
    assertEquals(List.of("a.md", "b.md: over the limit note_bytes (16777216)"), walk());
    assertEquals(16 << 20, new FolderWalk(root).next().file().getData().size());
  }

  @Test
  void aFileThatChangesItsSizeIsReadWhole() throws IOException {
    Path file = Files.writeString(root.resolve("a.md"), "text");
    var before = Files.readAttributes(file, BasicFileAttributes.class);
    for (String text : List.of("", "a", "text!", "a much longer text")) {
      Files.writeString(file, text);
      assertEquals(text, FolderEntry.of(file).read("a.md", before).file().getData().toStringUtf8());
    }
  }

  @Test
  void aMissingFolderIsRefused() {
    Path absent = root.resolve("absent");
    var error = assertThrows(NotelithException.class, () -> new FolderWalk(absent));
    assertEquals("FOLDER_REFUSED", error.reason());
    assertEquals("cannot read " + absent + ": No such file or directory", error.getMessage());
  }

  @Test
  void patternsMeanWhatTheyDoInGit() {
    String[][] ignored = {
      {"a.md  ", "x/a.md"}, {"\\#a.md", "#a.md"}, {"\\!a.md", "!a.md"}, {"a\\ ", "a "},
      {"x/ ", "y/x/"}, {"x/**", "x/a.md"}, {"x/**/a.md", "x/a.md"}, {"[a-c].md", "b.md"},
      {"[\n\\\n/\n!\n*.md", "a.md"}, {"\uFEFFa.md", "a.md"}, {"!a.md\na.md", "a.md"}
    };
    for (String[] each : ignored) {
      assertTrue(ignores(each[0], each[1]), each[0]);
    }
    String[][] kept = {
      {"#a.md", "#a.md"},
      {"x/", "x"},
      {"/a.md", "x/a.md"},
      {"x/a.md", "y/x/a.md"},
      {"x/**", "x/"},
      {"*\n!*/", "x/"},
      {"x\n!/x", "x/a.md"},
      {"A.md", "a.md"},
      {"/", "x/"}
    };
    for (String[] each : kept) {
      assertFalse(ignores(each[0], each[1]), each[0]);
    }
    assertTrue(
        new Gitignore(null, "", "a.md".getBytes(UTF_16)).verdict("a.md", false).orElse(false));
  }
}
