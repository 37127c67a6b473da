package dev.notelith.client;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import org.eclipse.jgit.errors.InvalidPatternException;
import org.eclipse.jgit.ignore.IMatcher;

/**
 * The rules of a folder's ignore file, over those of its kind in the folders above. JGit matches
 * the patterns. Its own reader of these files is not used, since it starts a logging framework.
 */
final class Gitignore {
  static final Gitignore NONE = new Gitignore(null, "", new byte[0]);

  private record Rule(IMatcher pattern, boolean ignores) {}

  private final Gitignore outer;
  private final String prefix;
  private final Deque<Rule> lastFirst = new ArrayDeque<>();

  /** The prefix is the folder's path from the root of the walk, with its slash. */
  Gitignore(Gitignore outer, String prefix, byte[] file) {
    this.outer = outer;
    this.prefix = prefix;
    for (String line : decode(file).split("\r\n?|\n")) {
      add(line);
    }
  }

  /** Whether the nearest rule that names the path ignores it. Empty if none names it. */
  Optional<Boolean> verdict(String path, boolean isFolder) {
    for (Rule rule : lastFirst) {
      if (rule.pattern().matches(path.substring(prefix.length()), isFolder, true)) {
        return Optional.of(rule.ignores());
      }
    }
    return outer == null ? Optional.empty() : outer.verdict(path, isFolder);
  }

  private void add(String line) {
    boolean ignores = !line.startsWith("!");
    int start = !ignores || line.startsWith("\\#") || line.startsWith("\\!") ? 1 : 0;
    int end = line.length();
    while (end > start && line.charAt(end - 1) == ' ' && !line.startsWith("\\ ", end - 2)) {
      end--;
    }
    boolean foldersOnly = end > start && line.charAt(end - 1) == '/';
    String pattern = line.substring(start, foldersOnly ? end - 1 : end);
    if (pattern.isEmpty() || line.startsWith("#")) {
      return;
    }
    try {
      lastFirst.addFirst(new Rule(IMatcher.createPathMatcher(pattern, foldersOnly), ignores));
    } catch (InvalidPatternException noPattern) {
      // As in git, a line that is no pattern names nothing.
    }
  }

  /** In the encodings that a note may have. */
  private static String decode(byte[] file) {
    int mark = file.length < 2 ? 0 : ByteBuffer.wrap(file).getChar();
    if (mark == 0xFEFF || mark == 0xFFFE) {
      return new String(file, UTF_16);
    }
    try {
      String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(file)).toString();
      return text.startsWith("\uFEFF") ? text.substring(1) : text;
    } catch (CharacterCodingException notUtf8) {
      return new String(file, Charset.forName("windows-1252"));
    }
  }
}
