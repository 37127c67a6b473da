package dev.notelith.client;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import com.google.common.collect.AbstractIterator;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.regex.Pattern;

/** The notes of a folder, as the command line finds them. Each is read when it is asked for. */
final class FolderWalk extends AbstractIterator<Candidate> {
  private record Folder(
      Folder parent, String prefix, Path realPath, Rules rules, Iterator<FolderEntry> rest) {}

  /** If a {@code !} of ours names a folder or one above it, no dialect's rule holds there. */
  private record Rules(Gitignore git, Gitignore own, boolean isBroughtBack) {}

  private record Link(Folder parent, String path, Path place) {}

  private final Queue<Candidate> found = new ArrayDeque<>();
  private final Deque<Folder> open = new ArrayDeque<>();
  private final Set<Path> entered = new HashSet<>();
  // Links to folders wait, so that a folder goes by its own name if it has one here.
  private final Queue<Link> links = new ArrayDeque<>();
  private final Path realRoot;
  private List<Pattern> skipped = List.of();

  FolderWalk(Path root) {
    try {
      var status = Files.readAttributes(root, BasicFileAttributes.class);
      if (status.isDirectory()) {
        realRoot = root.toRealPath();
        enter(null, "", realRoot);
        return;
      }
      FolderEntry file = FolderEntry.of(root);
      if (!file.isNote()) {
        throw new IOException("not a folder or a Markdown file");
      }
      realRoot = root.toAbsolutePath().getParent().toRealPath();
      found.add(file.read(file.name(), status));
    } catch (IOException error) {
      throw Errors.folderRefused(root, error);
    }
  }

  /** The absolute path of the root, or of a single file's parent, with links resolved. */
  String folder() {
    return PathBytes.text(realRoot);
  }

  /** Takes on a dialect's rules. It must be called before the first note is asked for. */
  void apply(FolderSettings settings) {
    skipped = settings.skipped();
    settings.reply().getFailedList().forEach(failed -> found.add(new Candidate(null, failed)));
  }

  @Override
  protected Candidate computeNext() {
    while (found.isEmpty()) {
      Folder folder = open.peek();
      if (folder == null && links.isEmpty()) {
        return endOfData();
      } else if (folder == null) {
        follow(links.remove());
      } else if (folder.rest().hasNext()) {
        FolderEntry entry = folder.rest().next();
        String path = folder.prefix().concat(entry.name());
        try {
          visit(folder, entry, path);
        } catch (IOException error) {
          found.add(Candidate.unreadable(path, error));
        }
      } else {
        open.pop();
      }
    }
    return found.remove();
  }

  private void visit(Folder folder, FolderEntry entry, String path) throws IOException {
    BasicFileAttributes status = null;
    IOException failure = null;
    boolean isLink = false;
    try {
      status = Files.readAttributes(entry.place(), BasicFileAttributes.class, NOFOLLOW_LINKS);
      isLink = status.isSymbolicLink();
      status = isLink ? Files.readAttributes(entry.place(), BasicFileAttributes.class) : status;
    } catch (IOException error) {
      failure = error;
    }
    boolean isFolder = failure == null && status.isDirectory();
    if (entry.isHidden(isFolder) || skips(folder.rules(), path, isFolder)) {
      return;
    }
    if (!isFolder && !entry.isNote()) {
      // A link that loops, or that may not be followed, could be a folder of notes.
      boolean harmless = failure instanceof NoSuchFileException || entry.name().startsWith(".");
      if (failure != null && !harmless) {
        throw failure;
      }
    } else if (!entry.isExact()) {
      throw new IOException("the name is not valid UTF-8");
    } else if (failure != null) {
      throw failure;
    } else if (!isFolder) {
      found.add(entry.read(path, status));
    } else if (isLink) {
      links.add(new Link(folder, path, entry.place()));
    } else {
      enter(folder, path + "/", entry.place());
    }
  }

  private boolean skips(Rules rules, String path, boolean isFolder) {
    var own = rules.own().verdict(path, isFolder);
    if (own.isPresent()) {
      return own.get();
    }
    boolean isJudged = !isFolder && !rules.isBroughtBack();
    return rules.git().verdict(path, isFolder).orElse(false)
        || isJudged && skipped.stream().anyMatch(pattern -> pattern.matcher(path).find());
  }

  private void follow(Link link) {
    try {
      Path realPath = link.place().toRealPath();
      for (Folder above = link.parent(); above != null; above = above.parent()) {
        if (above.realPath().startsWith(realPath)) {
          throw new IOException("a symbolic link makes a loop");
        }
      }
      enter(link.parent(), link.path() + "/", realPath);
    } catch (IOException error) {
      found.add(Candidate.unreadable(link.path(), error));
    }
  }

  /** Enters each real folder once, however many links lead to it. */
  private void enter(Folder parent, String prefix, Path realPath) throws IOException {
    if (entered.contains(realPath)) {
      return;
    }
    var entries = new ArrayList<FolderEntry>();
    try (DirectoryStream<Path> places = Files.newDirectoryStream(realPath)) {
      for (Path place : places) {
        entries.add(FolderEntry.of(place));
      }
    } catch (DirectoryIteratorException error) {
      throw error.getCause();
    }
    // Which of two links to a folder is followed must not depend on the file system.
    entries.sort(Comparator.comparing(FolderEntry::name));
    entered.add(realPath);
    Rules outer =
        parent == null ? new Rules(Gitignore.NONE, Gitignore.NONE, false) : parent.rules();
    boolean isNamed =
        parent != null
            && outer.own().verdict(prefix.substring(0, prefix.length() - 1), true).isPresent();
    var rules =
        new Rules(
            read(outer.git(), prefix, realPath, ".gitignore"),
            read(outer.own(), prefix, realPath, ".notelithignore"),
            outer.isBroughtBack() || isNamed);
    open.push(new Folder(parent, prefix, realPath, rules, entries.iterator()));
  }

  private Gitignore read(Gitignore outer, String prefix, Path realPath, String name) {
    Path file = realPath.resolve(name);
    try {
      // Opening a pipe of that name would wait for ever.
      if (Files.isRegularFile(file)) {
        return new Gitignore(outer, prefix, Files.readAllBytes(file));
      }
    } catch (IOException error) {
      found.add(Candidate.unreadable(prefix + name, error));
    }
    return outer;
  }
}
