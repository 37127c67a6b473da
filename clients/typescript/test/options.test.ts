import assert from "node:assert/strict";
import { beforeEach, test } from "node:test";
import { type ConnectOptions, connect, InvalidArgument } from "notelith-client";
import { settingsOf } from "#private/options";
import { Fake } from "./support.js";

beforeEach(() => {
  delete process.env.NOTELITH_SERVER;
  delete process.env.NOTELITH_TOKEN;
});

const addresses = (options: ConnectOptions) =>
  settingsOf(options).addresses.map(({ text }) => text);

test("an argument comes before the environment, and that before the default", () => {
  assert.deepEqual(addresses({}), ["127.0.0.1:17461"]);
  Object.assign(process.env, { NOTELITH_SERVER: "localhost:1, [::1]:2", NOTELITH_TOKEN: "outer" });
  assert.deepEqual(addresses({}), ["localhost:1", "[::1]:2"]);
  assert.deepEqual(addresses({ address: ["localhost:3", "localhost:4"] }), [
    "localhost:3",
    "localhost:4",
  ]);
  assert.equal(settingsOf({}).headers.authorization, "Bearer outer");
  assert.equal(settingsOf({ token: "own" }).headers.authorization, "Bearer own");
  assert.equal(settingsOf({ token: "" }).headers.authorization, undefined);
});

test("an address needs a host and a port", () => {
  for (const address of [
    "localhost",
    "http://localhost:1",
    ":1",
    "localhost:65536",
    "localhost:1,",
    [],
  ]) {
    assert.throws(() => settingsOf({ address }), { metadata: { field: "address" } });
  }
});

test("a token leaves loopback only under TLS, or by the caller's leave", () => {
  const token = "secret";
  for (const address of ["127.8.0.1:1", "LOCALHOST:1", "[::1]:1", "[::ffff:127.0.0.1]:1"]) {
    assert.equal(settingsOf({ address, token }).headers.authorization, "Bearer secret");
  }
  for (const address of ["notes.invalid:1", "127.0.0.1.invalid:1", "localhost:1,notes.invalid:1"]) {
    assert.throws(() => settingsOf({ address, token }), /in the clear/);
    assert.deepEqual(settingsOf({ address, token, tls: true }).tls, {});
    assert.equal(settingsOf({ address, token, allowInsecureToken: true }).tls, undefined);
  }
});

test("a malformed token is refused without being quoted", () => {
  assert.throws(
    () => settingsOf({ token: "sec\nret" }),
    (error) => error instanceof InvalidArgument && !error.message.includes("sec"),
  );
});

test("a file's name in place of its content is refused", async (t) => {
  const fake = await Fake.start(t);
  assert.throws(() => connect({ address: fake.address, tls: { ca: "ca.pem" } }), /tls\.ca must be/);
});
