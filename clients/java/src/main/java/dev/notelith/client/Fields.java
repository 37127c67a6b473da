package dev.notelith.client;

import com.google.protobuf.DescriptorProtos.MethodOptions.IdempotencyLevel;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import io.grpc.MethodDescriptor;
import io.grpc.protobuf.ProtoMethodDescriptorSupplier;
import java.util.HashSet;
import java.util.Set;
import java.util.UUID;

/** The API's conventions, read from descriptors so that a new RPC follows them unaided. */
final class Fields {
  private Fields() {}

  static boolean mayRetry(MethodDescriptor<?, ?> method) {
    var rpc = ((ProtoMethodDescriptorSupplier) method.getSchemaDescriptor()).getMethodDescriptor();
    return rpc.getOptions().getIdempotencyLevel() != IdempotencyLevel.IDEMPOTENCY_UNKNOWN
        || textField(rpc.getInputType(), "request_id") != null;
  }

  static long revision(Message reply) {
    FieldDescriptor field = reply.getDescriptorForType().findFieldByName("revision");
    return field != null && reply.getField(field) instanceof Long revision ? revision : 0;
  }

  /** The empty string if the message has no such field. */
  static String text(Message message, String name) {
    FieldDescriptor field = textField(message.getDescriptorForType(), name);
    return field == null ? "" : (String) message.getField(field);
  }

  /** The same message if it has no such field. */
  static <M extends Message> M withText(M message, String name, String value) {
    FieldDescriptor field = textField(message.getDescriptorForType(), name);
    return field == null ? message : built(message.toBuilder().setField(field, value));
  }

  static <M extends Message> M withRequestId(M request) {
    FieldDescriptor field = textField(request.getDescriptorForType(), "request_id");
    boolean wanted = field != null && request.getField(field).equals("");
    return wanted ? withText(request, "request_id", UUID.randomUUID().toString()) : request;
  }

  /** Also fills the requests inside, such as a batch's, which would otherwise go to `main`. */
  static <M extends Message> M withSource(M message, String source) {
    if (source.isEmpty()) {
      return message;
    }
    Descriptor type = message.getDescriptorForType();
    Message.Builder copy = message.toBuilder();
    FieldDescriptor own = isRequest(type) ? textField(type, "source") : null;
    if (own != null && message.getField(own).equals("")) {
      copy.setField(own, source);
    }
    for (FieldDescriptor field : type.getFields()) {
      if (!leadsToRequest(field, new HashSet<>())) {
        continue;
      }
      if (field.isRepeated()) {
        for (int i = 0; i < message.getRepeatedFieldCount(field); i++) {
          var inner = (Message) message.getRepeatedField(field, i);
          copy.setRepeatedField(field, i, withSource(inner, source));
        }
      } else if (message.hasField(field)) {
        copy.setField(field, withSource((Message) message.getField(field), source));
      }
    }
    return built(copy);
  }

  private static boolean leadsToRequest(FieldDescriptor field, Set<Descriptor> seen) {
    if (field.getJavaType() != FieldDescriptor.JavaType.MESSAGE) {
      return false;
    }
    Descriptor type = field.getMessageType();
    return isRequest(type)
        || seen.add(type) && type.getFields().stream().anyMatch(f -> leadsToRequest(f, seen));
  }

  private static boolean isRequest(Descriptor type) {
    return type.getName().endsWith("Request");
  }

  private static FieldDescriptor textField(Descriptor type, String name) {
    FieldDescriptor field = type.findFieldByName(name);
    boolean isText = field != null && field.getType() == FieldDescriptor.Type.STRING;
    return isText && !field.isRepeated() ? field : null;
  }

  @SuppressWarnings("unchecked") // A message's builder builds the same class.
  private static <M extends Message> M built(Message.Builder builder) {
    return (M) builder.build();
  }
}
