package dev.notelith.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.grpc.ChannelCredentials;
import io.grpc.InsecureChannelCredentials;
import io.grpc.Metadata;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** The options of a client. */
public final class NotelithBuilder {
  private String address;
  private String token;
  private String source = "";
  private String actor = "";
  private Duration timeout = Duration.ofSeconds(60);
  private Consistency consistency = Consistency.SESSION;
  private boolean gatherReads = true;
  private boolean tls;
  private boolean allowInsecureToken;
  private Path caFile;
  private Path certFile;
  private Path keyFile;

  NotelithBuilder(Map<String, String> environment) {
    String server = environment.getOrDefault("NOTELITH_SERVER", "");
    address = server.isEmpty() ? "127.0.0.1:17461" : server;
    token = environment.getOrDefault("NOTELITH_TOKEN", "");
  }

  /** {@code HOST:PORT}, or several with commas between. */
  public NotelithBuilder address(String address) {
    this.address = requireNonNull(address);
    return this;
  }

  /** Calls go to one of these until it is unavailable, and then to the next. */
  public NotelithBuilder addresses(List<String> addresses) {
    return address(String.join(",", addresses));
  }

  /** The bearer token. An empty one means none. */
  public NotelithBuilder token(String token) {
    this.token = requireNonNull(token);
    return this;
  }

  /** Lets a token go to another machine without TLS. */
  public NotelithBuilder allowInsecureToken() {
    allowInsecureToken = true;
    return this;
  }

  /** Uses TLS, trusting the JVM's authorities unless {@link #caFile} is given. */
  public NotelithBuilder tls() {
    tls = true;
    return this;
  }

  /** Uses TLS, trusting the certificates in a PEM file. */
  public NotelithBuilder caFile(Path caFile) {
    this.caFile = requireNonNull(caFile);
    return tls();
  }

  /** Uses TLS, and shows the server a certificate. Both files are PEM, and the key is PKCS #8. */
  public NotelithBuilder clientCertificate(Path certFile, Path keyFile) {
    this.certFile = requireNonNull(certFile);
    this.keyFile = requireNonNull(keyFile);
    return tls();
  }

  /** Fills the {@code source} of requests that leave it empty. */
  public NotelithBuilder source(String source) {
    this.source = requireNonNull(source);
    return this;
  }

  /** Names the caller in history. */
  public NotelithBuilder actor(String actor) {
    this.actor = requireNonNull(actor);
    return this;
  }

  /** The time for each call that is not a stream, retries included. The default is 60 seconds. */
  public NotelithBuilder timeout(Duration timeout) {
    this.timeout = Caller.checked(timeout);
    return this;
  }

  /** The default is {@link Consistency#SESSION}. */
  public NotelithBuilder consistency(Consistency consistency) {
    this.consistency = requireNonNull(consistency);
    return this;
  }

  /** False makes each small read a call of its own, for a proxy or tracer that must see it. */
  public NotelithBuilder gatherReads(boolean gatherReads) {
    this.gatherReads = gatherReads;
    return this;
  }

  /**
   * Makes the client. It connects in the background, so a server that is down fails the first call.
   *
   * @throws NotelithException.InvalidArgument if an option cannot be used
   */
  public Notelith connect() {
    List<Address> addresses = Address.parseAll(address);
    Metadata headers = headers(addresses);
    ChannelCredentials credentials =
        tls ? Tls.credentials(caFile, certFile, keyFile) : InsecureChannelCredentials.create();
    var connection = new Connection(addresses, credentials, headers, consistency, gatherReads);
    return new Notelith(new Caller(connection, source, timeout));
  }

  private Metadata headers(List<Address> addresses) {
    var headers = new Metadata();
    if (!actor.isEmpty()) {
      String encoded = URLEncoder.encode(actor, UTF_8).replace("+", "%20");
      headers.put(Connection.header("notelith-actor"), encoded);
    }
    String secret = token.strip();
    if (secret.isEmpty()) {
      return headers;
    }
    if (!secret.chars().allMatch(c -> c > ' ' && c <= '~')) {
      throw Errors.invalid("token", "the token has a character that no token has");
    }
    for (Address each : addresses) {
      if (!tls && !allowInsecureToken && !each.isLoopback()) {
        throw Errors.invalid(
            "token",
            "the token would go to " + each + " in the clear: use tls() or allowInsecureToken()");
      }
    }
    headers.put(Connection.header("authorization"), "Bearer " + secret);
    return headers;
  }
}
