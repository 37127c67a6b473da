package dev.notelith.client;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.grpc.ChannelCredentials;
import io.grpc.TlsChannelCredentials;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;

/** Reads PEM files, and names the one that is at fault, which gRPC does not. */
final class Tls {

  private Tls() {}

  /** Each file may be null, the last two only together. */
  static ChannelCredentials credentials(Path caFile, Path certFile, Path keyFile) {
    var credentials = TlsChannelCredentials.newBuilder();
    try {
      if (caFile != null) {
        credentials.trustManager(certificates(caFile));
      }
      if (certFile != null) {
        credentials.keyManager(certificates(certFile), key(keyFile));
      }
    } catch (IOException impossibleInMemory) {
      throw new UncheckedIOException(impossibleInMemory);
    }
    return credentials.build();
  }

  private static InputStream certificates(Path file) {
    byte[] pem = read(file);
    // A key may come first in the same file.
    int start = new String(pem, ISO_8859_1).indexOf("-----BEGIN CERTIFICATE-----");
    if (start < 0) {
      throw Errors.invalid("tls", file + " does not hold a PEM certificate");
    }
    try {
      CertificateFactory.getInstance("X.509")
          .generateCertificate(new ByteArrayInputStream(pem, start, pem.length - start));
    } catch (CertificateException error) {
      throw Errors.invalid(
          "tls", file + " does not hold a sound certificate: " + Errors.describe(error));
    }
    return new ByteArrayInputStream(pem);
  }

  private static InputStream key(Path file) {
    byte[] pem = read(file);
    if (!new String(pem, ISO_8859_1).contains("-----BEGIN PRIVATE KEY-----")) {
      throw Errors.invalid(
          "tls", file + " does not hold a PKCS #8 key: `openssl pkcs8 -topk8 -nocrypt` makes one");
    }
    return new ByteArrayInputStream(pem);
  }

  private static byte[] read(Path file) {
    try {
      return Files.readAllBytes(file);
    } catch (IOException error) {
      throw Errors.invalid("tls", "cannot read " + file + ": " + Errors.describe(error));
    }
  }
}
