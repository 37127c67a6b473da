package dev.notelith.client;

import com.google.protobuf.ByteString;
import dev.notelith.v1.File;
import dev.notelith.v1.InspectFolderRequest;
import dev.notelith.v1.InspectFolderResponse;
import dev.notelith.v1.SkipRule;
import io.grpc.Status;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/** What the server makes of a folder's settings files, with its skip rules compiled. */
record FolderSettings(InspectFolderResponse reply, List<Pattern> skipped) {
  /** For files that come from no folder. */
  static final FolderSettings NONE =
      new FolderSettings(InspectFolderResponse.getDefaultInstance(), List.of());

  private static final String VAULT_FOLDER = ".obsidian";
  private static final List<String> FILES =
      List.of(
          ".obsidian/app.json",
          ".obsidian/templates.json",
          ".obsidian/plugins/templater-obsidian/data.json",
          "logseq/config.edn");
  // One byte over the server's limit, so that it can tell a file that is too large.
  private static final int READ_BYTES = (256 << 10) + 1;

  static FolderSettings inspect(Notelith client, Path root) {
    try {
      return compile(client.inspectFolder(read(root)).toBuilder());
    } catch (NotelithException error) {
      if (error.code() != Status.Code.UNIMPLEMENTED) {
        throw error;
      }
      // The server is from before dialects, and would refuse these files.
      var rule = SkipRule.newBuilder().setPattern("\\.mdx$").setIgnoreCase(true);
      return compile(InspectFolderResponse.newBuilder().addSkipRules(rule));
    }
  }

  /** A rule that Java cannot read joins the warnings. */
  private static FolderSettings compile(InspectFolderResponse.Builder reply) {
    var skipped = new ArrayList<Pattern>();
    for (SkipRule rule : reply.getSkipRulesList()) {
      int flags = rule.getIgnoreCase() ? Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE : 0;
      try {
        skipped.add(Pattern.compile(rule.getPattern(), flags));
      } catch (PatternSyntaxException error) {
        String message = "/%s/ skips nothing (%s)";
        reply
            .addWarningsBuilder()
            .setMessage(message.formatted(rule.getPattern(), error.getDescription()));
      }
    }
    return new FolderSettings(reply.build(), skipped);
  }

  private static InspectFolderRequest read(Path root) {
    var request = InspectFolderRequest.newBuilder();
    if (Files.isDirectory(root.resolve(VAULT_FOLDER))) {
      request.addSettings(File.newBuilder().setPath(VAULT_FOLDER));
    }
    for (String path : FILES) {
      // Opening a pipe of that name would wait for ever.
      if (Files.isRegularFile(root.resolve(path))) {
        try (InputStream in = Files.newInputStream(root.resolve(path))) {
          ByteString data = ByteString.copyFrom(in.readNBytes(READ_BYTES));
          request.addSettings(File.newBuilder().setPath(path).setData(data));
        } catch (IOException error) {
          request.addUnreadable(Candidate.unreadable(path, error).failure());
        }
      }
    }
    return request.build();
  }
}
