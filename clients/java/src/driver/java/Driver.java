import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.protobuf.Message;
import com.google.protobuf.util.JsonFormat;
import dev.notelith.client.Consistency;
import dev.notelith.client.ImportOptions;
import dev.notelith.client.ImportProgress;
import dev.notelith.client.ImportResult;
import dev.notelith.client.Notelith;
import dev.notelith.client.NotelithBuilder;
import dev.notelith.client.NotelithException;
import dev.notelith.client.Watch;
import dev.notelith.v1.Change;
import dev.notelith.v1.File;
import dev.notelith.v1.RunQueryRequest;
import dev.notelith.v1.WatchRequest;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Speaks the protocol of clients/conformance, through the SDK's public API. */
public final class Driver {
  private final BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
  private final PrintStream output = new PrintStream(System.out, true, UTF_8);
  private Notelith client;
  private Watch watch;

  private Driver() {}

  public static void main(String[] arguments) throws IOException {
    var driver = new Driver();
    for (String line; (line = driver.input.readLine()) != null; ) {
      driver.output.println(driver.answer(JsonParser.parseString(line)));
    }
    if (driver.client != null) {
      driver.client.close();
    }
  }

  private JsonElement answer(JsonElement command) {
    var line = new JsonObject();
    try {
      try {
        line.add("ok", run(command.getAsJsonObject()));
      } catch (NotelithException error) {
        line.add("error", describe(error));
      }
    } catch (IOException | ReflectiveOperationException fault) {
      throw new IllegalStateException(fault);
    }
    return line;
  }

  private JsonElement together(JsonArray commands) {
    var running = new ArrayList<CompletableFuture<JsonElement>>();
    for (JsonElement command : commands) {
      running.add(
          CompletableFuture.supplyAsync(() -> answer(command), work -> new Thread(work).start()));
    }
    var answers = new JsonArray();
    running.forEach(each -> answers.add(each.join()));
    return answers;
  }

  private JsonElement run(JsonObject command) throws IOException, ReflectiveOperationException {
    String op = command.get("op").getAsString();
    return switch (op) {
      case "connect" -> connect(command);
      case "call" -> call(command, "");
      case "together" -> together(command.getAsJsonArray("commands"));
      case "pages" -> call(command, "Pages");
      case "execute" ->
          Statements.execute(client, parse(command.get("request"), RunQueryRequest.class));
      case "import" -> importNotes(command);
      case "watch" -> watch(command);
      case "changes" -> changes(command.get("count").getAsInt());
      default -> throw new IllegalArgumentException("no such op: " + op);
    };
  }

  private JsonElement connect(JsonObject command) {
    NotelithBuilder builder = Notelith.builder();
    text(command, "address").ifPresent(builder::address);
    text(command, "source").ifPresent(builder::source);
    text(command, "actor").ifPresent(builder::actor);
    text(command, "token").ifPresent(builder::token);
    text(command, "ca_file").map(Path::of).ifPresent(builder::caFile);
    if (command.has("cert_file")) {
      builder.clientCertificate(
          Path.of(command.get("cert_file").getAsString()),
          Path.of(command.get("key_file").getAsString()));
    }
    if (command.has("timeout_ms")) {
      builder.timeout(Duration.ofMillis(command.get("timeout_ms").getAsLong()));
    }
    text(command, "consistency")
        .ifPresent(name -> builder.consistency(Consistency.valueOf(name.toUpperCase(Locale.ROOT))));
    builder.gatherReads(!command.has("plain_reads"));
    Notelith next = builder.connect();
    if (client != null) {
      client.close();
    }
    client = next;
    return new JsonObject();
  }

  private JsonElement call(JsonObject command, String suffix)
      throws IOException, ReflectiveOperationException {
    String name = command.get("method").getAsString().split("/")[1] + suffix;
    Method method =
        Arrays.stream(Notelith.class.getMethods())
            .filter(each -> each.getName().equalsIgnoreCase(name))
            // A helper may have the same name, and takes plain values.
            .filter(each -> each.getParameterCount() == 1)
            .filter(each -> each.getGenericParameterTypes()[0].getTypeName().contains("Request"))
            .findAny()
            .orElseThrow(() -> new NoSuchMethodException(name));
    Object argument =
        method.getGenericParameterTypes()[0] instanceof ParameterizedType iterable
            ? parseAll(command.get("requests"), (Class<?>) iterable.getActualTypeArguments()[0])
            : parse(command.get("request"), method.getParameterTypes()[0]);
    try {
      return json(method.invoke(client, argument));
    } catch (InvocationTargetException thrown) {
      if (thrown.getCause() instanceof NotelithException error) {
        throw error;
      }
      throw thrown;
    }
  }

  private JsonElement importNotes(JsonObject command)
      throws IOException, ReflectiveOperationException {
    ImportOptions options = ImportOptions.defaults();
    if (command.has("batch_files")) {
      options = options.batchFiles(command.get("batch_files").getAsInt());
    }
    if (command.has("pause") && command.get("pause").getAsBoolean()) {
      options = options.onProgress(this::pause);
    }
    Notelith target = text(command, "source").map(client::withSource).orElse(client);
    ImportResult result =
        command.has("folder")
            ? target.importFolder(Path.of(command.get("folder").getAsString()), options)
            : target.importFiles(parseAll(command.get("files"), File.class), options);
    var totals = new JsonObject();
    totals.addProperty("created", result.created());
    totals.addProperty("updated", result.updated());
    totals.addProperty("unchanged", result.unchanged());
    totals.addProperty("revision", Long.toString(result.revision()));
    totals.addProperty("source_folder", result.sourceFolder());
    totals.addProperty("new_dialect", result.newDialect().getNumber());
    totals.addProperty("suggested_dialect", result.suggestedDialect().getNumber());
    totals.add("failed", json(result.failed()));
    return totals;
  }

  private void pause(ImportProgress progress) {
    output.println("{\"progress\": " + progress.files() + "}");
    try {
      input.readLine();
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  private JsonElement watch(JsonObject command) throws IOException, ReflectiveOperationException {
    if (watch != null) {
      watch.close();
    }
    watch = client.watch(parse(command.get("request"), WatchRequest.class));
    return new JsonObject();
  }

  private JsonElement changes(int count) throws IOException {
    var changes = new JsonArray();
    for (Iterator<Change> each = watch.iterator(); changes.size() < count; ) {
      changes.add(json(each.next()));
    }
    return changes;
  }

  private static JsonElement describe(NotelithException error) throws IOException {
    var metadata = new JsonObject();
    error.metadata().forEach(metadata::addProperty);
    var described = new JsonObject();
    boolean plain = error.getClass() == NotelithException.class;
    described.addProperty("type", plain ? "NotelithError" : error.getClass().getSimpleName());
    described.addProperty("code", error.code().name());
    described.addProperty("message", error.getMessage());
    described.addProperty("reason", error.reason());
    described.add("metadata", metadata);
    described.add("findings", json(error.findings()));
    return described;
  }

  private static Optional<String> text(JsonObject command, String key) {
    return Optional.ofNullable(command.get(key)).map(JsonElement::getAsString);
  }

  private static <M> M parse(JsonElement json, Class<M> type)
      throws IOException, ReflectiveOperationException {
    var builder = (Message.Builder) type.getMethod("newBuilder").invoke(null);
    JsonFormat.parser().merge(json == null ? "{}" : json.toString(), builder);
    return type.cast(builder.build());
  }

  private static <M> List<M> parseAll(JsonElement list, Class<M> type)
      throws IOException, ReflectiveOperationException {
    var messages = new ArrayList<M>();
    for (JsonElement json : list.getAsJsonArray()) {
      messages.add(parse(json, type));
    }
    return messages;
  }

  static JsonElement json(Object messageOrMessages) throws IOException {
    if (messageOrMessages instanceof Message message) {
      return JsonParser.parseString(
          JsonFormat.printer().preservingProtoFieldNames().print(message));
    }
    var list = new JsonArray();
    for (Object each : (Iterable<?>) messageOrMessages) {
      list.add(json(each));
    }
    return list;
  }
}
