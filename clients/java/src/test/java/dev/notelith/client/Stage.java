package dev.notelith.client;

import io.grpc.BindableService;
import io.grpc.Server;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;

/** A scripted service on loopback, for moments that a real server cannot be made to produce. */
final class Stage implements AutoCloseable {
  final Notelith client;
  private final Server server;

  Stage(BindableService service) throws IOException {
    var address = new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0);
    server = NettyServerBuilder.forAddress(address).addService(service).build().start();
    client =
        new NotelithBuilder(Map.of("NOTELITH_SERVER", "127.0.0.1:" + server.getPort())).connect();
  }

  @Override
  public void close() {
    client.close();
    server.shutdownNow();
  }
}
