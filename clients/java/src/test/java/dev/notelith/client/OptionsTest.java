package dev.notelith.client;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.notelith.client.NotelithException.InvalidArgument;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

final class OptionsTest {
  private static String refusal(NotelithBuilder builder) {
    return assertThrows(InvalidArgument.class, builder::connect).getMessage();
  }

  private static NotelithBuilder builder() {
    return new NotelithBuilder(Map.of());
  }

  @Test
  void addressesAreHostsWithPorts() {
    assertEquals(
        List.of(new Address("localhost", 1), new Address("::1", 65_535)),
        Address.parseAll("localhost:1, [::1]:65535"));
    for (String bad :
        List.of("", "localhost", "localhost:0", "localhost:65536", "::1:5", "a b:1")) {
      assertEquals("the address `" + bad + "` is not HOST:PORT", refusal(builder().address(bad)));
    }
  }

  @Test
  void loopbackIsKnownWithoutANameServer() {
    for (String host : List.of("localhost", "127.0.0.1", "127.8.0.2", "::1")) {
      assertTrue(new Address(host, 1).isLoopback(), host);
    }
    for (String host : List.of("127.0.0.1.invalid", "localhost.invalid", "0.0.0.0", "::")) {
      assertFalse(new Address(host, 1).isLoopback(), host);
    }
  }

  @Test
  void aTokenIsNotSentInTheClearToAnyAddress() {
    var environment =
        Map.of("NOTELITH_SERVER", "127.0.0.1:1,notes.invalid:1", "NOTELITH_TOKEN", "secret");
    String message = refusal(new NotelithBuilder(environment));
    assertTrue(message.contains("notes.invalid:1 in the clear"), message);
    assertFalse(message.contains("secret"));
    assertFalse(refusal(builder().token("secret\nmore")).contains("secret"));
  }

  @Test
  void aBadTlsFileIsNamed(@TempDir Path folder) throws IOException {
    Path file = folder.resolve("ca.pem");
    assertEquals(
        "cannot read " + file + ": No such file or directory", refusal(builder().caFile(file)));
    Files.writeString(file, "text");
    assertEquals(file + " does not hold a PEM certificate", refusal(builder().caFile(file)));
    Files.writeString(file, "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n");
    assertTrue(refusal(builder().caFile(file)).startsWith(file + " does not hold"));
  }

  @Test
  void numbersMustBePositive() {
    assertThrows(InvalidArgument.class, () -> builder().timeout(Duration.ZERO));
    assertThrows(InvalidArgument.class, () -> ImportOptions.defaults().batchFiles(0));
  }
}
