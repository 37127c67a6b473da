package dev.notelith.client;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.protobuf.DescriptorProtos.FileDescriptorSet;
import dev.notelith.v1.BatchWriteRequest;
import dev.notelith.v1.DeleteNoteRequest;
import dev.notelith.v1.IngestRequest;
import dev.notelith.v1.IngestStreamRequest;
import dev.notelith.v1.Operation;
import dev.notelith.v1.WriteNoteRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.Test;

final class ApiTest {
  @Test
  void everyRpcIsAMethodOfTheClient() throws IOException {
    byte[] api = Files.readAllBytes(Path.of("build/maven/generated/api.binpb"));
    var missing = new HashSet<String>();
    for (var file : FileDescriptorSet.parseFrom(api).getFileList()) {
      for (var service : file.getServiceList()) {
        for (var rpc : service.getMethodList()) {
          String name = Character.toLowerCase(rpc.getName().charAt(0)) + rpc.getName().substring(1);
          missing.add(name + " dev" + rpc.getInputType());
        }
      }
    }
    assertTrue(missing.contains("getNote dev.notelith.v1.GetNoteRequest"));
    Arrays.stream(Notelith.class.getMethods())
        .filter(method -> method.getParameterCount() == 1)
        .map(method -> method.getName() + " " + method.getGenericParameterTypes()[0].getTypeName())
        .forEach(found -> missing.remove(found.replaceAll("java.lang.Iterable<|>", "")));
    assertEquals(Set.of(), missing);
  }

  @Test
  void theSourceFillsRequestsInsideOthers() {
    var empty = Operation.newBuilder().setWrite(WriteNoteRequest.getDefaultInstance());
    var named = Operation.newBuilder().setDelete(DeleteNoteRequest.newBuilder().setSource("home"));
    var batch = BatchWriteRequest.newBuilder().addOperations(empty).addOperations(named).build();
    var filled = Fields.withSource(batch, "work");
    assertEquals("work", filled.getOperations(0).getWrite().getSource());
    assertEquals(named.build(), filled.getOperations(1));

    var stream = IngestStreamRequest.newBuilder().setBatch(IngestRequest.getDefaultInstance());
    assertEquals("work", Fields.withSource(stream.build(), "work").getBatch().getSource());
    assertFalse(Fields.withSource(IngestStreamRequest.getDefaultInstance(), "work").hasBatch());
  }

  @Test
  void onlyAnEmptyRequestIdIsFilled() {
    var empty = WriteNoteRequest.getDefaultInstance();
    var filled = Fields.withRequestId(empty);
    assertNotEquals(filled, Fields.withRequestId(empty));
    assertEquals(filled, Fields.withRequestId(filled));
  }
}
