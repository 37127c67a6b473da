import com.google.protobuf.DescriptorProtos.DescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorSet;
import com.google.protobuf.DescriptorProtos.MethodDescriptorProto;
import com.google.protobuf.DescriptorProtos.ServiceDescriptorProto;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Writes {@code Rpcs.java}, which has a method for each RPC in a descriptor set. gRPC's own stubs
 * cannot serve for this, since they turn every failure into a {@code StatusRuntimeException}.
 */
final class GenerateRpcs {
  private static final Set<String> WRITTEN_BY_HAND = Set.of("Watch");

  private static final String CLASS =
      """
      // Generated from proto/ by GenerateRpcs.java. Do not edit.
      package dev.notelith.client;

      /** Every RPC of the API, as a method of {@link Notelith}. */
      public abstract sealed class Rpcs permits Notelith {
        final Caller caller;

        Rpcs(Caller caller) {
          this.caller = caller;
        }
      %s}
      """;

  private static final String METHOD =
      """

        /**
      %s   */
        public final %s %s(%s %s) {
          return caller.%s(%s, %5$s);
        }
      """;

  private final Set<String> paged = new HashSet<>();
  private final StringBuilder methods = new StringBuilder();

  private GenerateRpcs() {}

  public static void main(String[] arguments) throws IOException {
    var files = FileDescriptorSet.parseFrom(Files.readAllBytes(Path.of(arguments[0])));
    var generator = new GenerateRpcs();
    files.getFileList().forEach(generator::findPagedRequests);
    files.getFileList().forEach(generator::addServices);
    Path output = Path.of(arguments[1]);
    Files.createDirectories(output.getParent());
    Files.writeString(output, CLASS.formatted(generator.methods));
  }

  private void findPagedRequests(FileDescriptorProto file) {
    for (DescriptorProto message : file.getMessageTypeList()) {
      if (message.getFieldList().stream().anyMatch(field -> field.getName().equals("page_token"))) {
        paged.add("." + file.getPackage() + "." + message.getName());
      }
    }
  }

  private void addServices(FileDescriptorProto file) {
    for (int s = 0; s < file.getServiceCount(); s++) {
      ServiceDescriptorProto service = file.getService(s);
      for (int m = 0; m < service.getMethodCount(); m++) {
        if (!WRITTEN_BY_HAND.contains(service.getMethod(m).getName())) {
          add(file, service, service.getMethod(m), comment(file, s, m));
        }
      }
    }
  }

  private void add(
      FileDescriptorProto file,
      ServiceDescriptorProto service,
      MethodDescriptorProto rpc,
      String comment) {
    String prefix = file.getOptions().getJavaPackage() + ".";
    String request = rpc.getInputType().replace("." + file.getPackage() + ".", prefix);
    String reply = rpc.getOutputType().replace("." + file.getPackage() + ".", prefix);
    String name = Character.toLowerCase(rpc.getName().charAt(0)) + rpc.getName().substring(1);
    String method = prefix + service.getName() + "Grpc.get" + rpc.getName() + "Method()";
    String returned = rpc.getServerStreaming() ? "Replies<" + reply + ">" : reply;
    if (rpc.getClientStreaming()) {
      String how = rpc.getServerStreaming() ? "exchange" : "upload";
      write(comment, returned, name, "Iterable<" + request + ">", "requests", how, method);
      return;
    }
    String how = rpc.getServerStreaming() ? "stream" : "call";
    write(comment, returned, name, request, "request", how, method);
    if (paged.contains(rpc.getInputType()) && !rpc.getServerStreaming()) {
      String pages = "   * Every page of {@link #" + name + "}, each fetched when it is reached.\n";
      write(pages, "Iterable<" + reply + ">", name + "Pages", request, "request", "pages", method);
    }
  }

  private void write(String... parts) {
    methods.append(METHOD.formatted((Object[]) parts));
  }

  private static String comment(FileDescriptorProto file, int service, int method) {
    List<Integer> path =
        List.of(
            FileDescriptorProto.SERVICE_FIELD_NUMBER,
            service,
            ServiceDescriptorProto.METHOD_FIELD_NUMBER,
            method);
    var comment = new StringBuilder();
    file.getSourceCodeInfo().getLocationList().stream()
        .filter(location -> location.getPathList().equals(path))
        .flatMap(location -> location.getLeadingComments().lines())
        .forEach(line -> comment.append("   *").append(escape(line)).append('\n'));
    return comment.toString();
  }

  private static String escape(String line) {
    for (char special : "&<>@*\\".toCharArray()) {
      line = line.replace(String.valueOf(special), "&#" + (int) special + ";");
    }
    return line.replaceAll("`([^`]+)`", "<code>$1</code>");
  }
}
