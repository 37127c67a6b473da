package dev.notelith.client;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.grpc.ChannelCredentials;
import io.grpc.ConnectivityState;
import io.grpc.Grpc;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** What a client and its views share: the ring of servers, the headers and the last revision. */
final class Connection {
  private static final Metadata.Key<String> CONSISTENCY = header("notelith-consistency");

  /**
   * A stay at one server. Calls that fail together have the same turn, and move the ring once. The
   * gatherer is null if small reads are plain calls.
   */
  record Route(long turn, Address address, ManagedChannel channel, Gatherer gatherer) {}

  private final List<Address> addresses;
  private final List<ManagedChannel> channels = new ArrayList<>();
  private final List<Gatherer> gatherers = new ArrayList<>();
  private final Metadata headers;
  private final Consistency consistency;
  private final AtomicLong turn = new AtomicLong();
  private final AtomicLong revision = new AtomicLong();
  private final Set<Scope> scopes = ConcurrentHashMap.newKeySet();
  private volatile boolean closed;

  Connection(
      List<Address> addresses,
      ChannelCredentials credentials,
      Metadata headers,
      Consistency consistency,
      boolean gatherReads) {
    this.addresses = addresses;
    this.headers = headers;
    this.consistency = consistency;
    for (Address address : addresses) {
      gatherers.add(gatherReads ? new Gatherer() : null);
      try {
        channels.add(channel(address, credentials));
      } catch (IllegalArgumentException | IllegalStateException error) {
        close();
        throw Errors.invalid(
            "address", "cannot connect to " + address + ": " + Errors.describe(error));
      }
    }
    // The transport's classes load, and the socket opens, while the caller prepares its first call.
    channels.get(0).getState(true);
  }

  private static ManagedChannel channel(Address address, ChannelCredentials credentials) {
    return Grpc.newChannelBuilder("dns:///" + escaped(address), credentials)
        .maxInboundMessageSize(Integer.MAX_VALUE)
        // Twice the server's largest trailers, so that an error is never lost for its size.
        .maxInboundMetadataSize(16 << 10)
        // Without pings, a watch would never notice a server that vanished.
        .keepAliveTime(20, SECONDS)
        .keepAliveTimeout(20, SECONDS)
        // Listeners only queue what arrives. No caller's code runs on the transport's thread.
        .directExecutor()
        .build();
  }

  private static String escaped(Address address) {
    return address.toString().replace("[", "%5B").replace("]", "%5D");
  }

  static Metadata.Key<String> header(String name) {
    return Metadata.Key.of(name, Metadata.ASCII_STRING_MARSHALLER);
  }

  Route route() {
    long now = turn.get();
    int at = (int) (now % channels.size());
    ManagedChannel channel = channels.get(at);
    // Otherwise gRPC repeats the old failure until its own backoff ends, which can take minutes.
    if (channel.getState(false) == ConnectivityState.TRANSIENT_FAILURE) {
      channel.enterIdle();
    }
    return new Route(now, addresses.get(at), channel, gatherers.get(at));
  }

  void leave(Route route) {
    turn.compareAndSet(route.turn(), route.turn() + 1);
  }

  Metadata headers() {
    var sent = new Metadata();
    sent.merge(headers);
    sent.put(CONSISTENCY, consistency());
    return sent;
  }

  String consistency() {
    return consistency == Consistency.SESSION
        ? Long.toString(revision())
        : consistency.name().toLowerCase(Locale.ROOT);
  }

  long revision() {
    return revision.get();
  }

  void observe(long seen) {
    revision.accumulateAndGet(seen, Math::max);
  }

  void add(Scope scope) {
    scopes.add(scope);
    if (closed) {
      cancel(scope);
    }
  }

  void remove(Scope scope) {
    scopes.remove(scope);
  }

  void close() {
    closed = true;
    scopes.forEach(Connection::cancel);
    channels.forEach(ManagedChannel::shutdownNow);
  }

  private static void cancel(Scope scope) {
    scope.cancel("the client is closed");
  }
}
