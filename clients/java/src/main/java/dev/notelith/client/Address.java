package dev.notelith.client;

import com.google.common.net.InetAddresses;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where a server listens. An IPv6 host is held without its brackets. */
record Address(String host, int port) {
  private static final Pattern FORM =
      Pattern.compile("(?:\\[([\\p{XDigit}:.]+)]|([\\w.-]+)):(\\d{1,5})");

  static List<Address> parseAll(String text) {
    var addresses = new ArrayList<Address>();
    for (String part : text.split(",", -1)) {
      Matcher form = FORM.matcher(part.strip());
      int port = form.matches() ? Integer.parseInt(form.group(3)) : 0;
      if (port < 1 || port > 65_535) {
        throw Errors.invalid("address", "the address `" + part.strip() + "` is not HOST:PORT");
      }
      addresses.add(new Address(form.group(1) == null ? form.group(2) : form.group(1), port));
    }
    return addresses;
  }

  /** Asks no name server, whose answer could change before the connection is made. */
  boolean isLoopback() {
    return host.equalsIgnoreCase("localhost")
        || InetAddresses.isInetAddress(host) && InetAddresses.forString(host).isLoopbackAddress();
  }

  @Override
  public String toString() {
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
  }
}
