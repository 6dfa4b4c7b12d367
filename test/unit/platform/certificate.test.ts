import { once } from "node:events";
import { readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { connect, createServer } from "node:tls";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { ensureCertificate, renewCertificate } from "../../../src/platform/certificates/renewal.ts";
import { covers, daysLeft } from "../../../src/platform/certificates/certificate.ts";
import { findHome } from "../../../src/platform/home.ts";
import { issueCertificate, makeCertificate } from "../../../src/platform/certificates/authority.ts";
import { scratchFolder } from "../scratch.ts";

const at = (address: string) => ({ address, allowedHosts: [] });

afterEach(() => void vi.useRealTimers());

/** What OpenSSL says of the chain. */
async function verify(pair: { cert: string; key: string }, ca: string): Promise<string> {
  const server = createServer(pair, (socket) => socket.end());
  onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  const socket = connect({ host: "127.0.0.1", port, ca, checkServerIdentity: () => undefined });
  return once(socket, "secureConnect")
    .then(() => "trusted", String)
    .finally(() => socket.destroy());
}

test("the key that is kept can vouch for this machine and private addresses, and for no site on the internet", async () => {
  const { issuer, authority } = await makeCertificate(["dev", "desk.example", "203.0.113.9", "2001:db8::9"]);
  const said = async (name: string): Promise<string> => verify(await issueCertificate(issuer, [name]), authority);
  for (const name of ["dev", "desk.example", "other.local", "203.0.113.9", "2001:db8::9", "172.20.1.1", "192.168.0.9"])
    expect(await said(name), name).toBe("trusted");
  for (const name of ["web.dev", "bank.example", "203.0.113.10", "2001:db8::a", "172.32.0.1"])
    expect(await said(name), name).toMatch(/subtree violation/);
});

test("a new private address or the end of its days renews the certificate, and phones need trust nothing anew", async () => {
  const home = findHome({ CODETAP_HOME: scratchFolder() });
  const first = await ensureCertificate(home, at("192.168.1.5"));
  expect(statSync(home.issuer).mode & 0o777).toBe(0o600);
  expect((await ensureCertificate(home, at("192.168.1.5"))).cert).toBe(first.cert);
  const moved = await ensureCertificate(home, at("10.9.8.7"));
  expect([covers(moved, "10.9.8.7"), await verify(moved, first.authority!.toString())]).toEqual([true, "trusted"]);

  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 800 * 86_400_000 });
  const later = await renewCertificate(home, moved, at("10.9.8.7"));
  expect(daysLeft(later)).toBeGreaterThan(800);
  expect(later.authority?.fingerprint256).toBe(first.authority?.fingerprint256);
});

test("a new authority is made only for an address that the old one cannot cover, and never by a renewal", async () => {
  const home = findHome({ CODETAP_HOME: scratchFolder() });
  const first = await ensureCertificate(home, at("192.168.1.5"));
  expect((await renewCertificate(home, first, at("203.0.113.9"))).cert).toBe(first.cert);
  // CodeTap 0.1.0 kept no issuer.
  rmSync(home.issuer);
  expect((await ensureCertificate(home, at("192.168.1.5"))).cert).toBe(first.cert);
  const moved = await ensureCertificate(home, at("192.168.1.6"));
  expect(covers(moved, "192.168.1.6")).toBe(true);
  expect(moved.authority?.fingerprint256).not.toBe(first.authority?.fingerprint256);
});

test("the user's own certificate is never replaced, even if it came while the daemon ran", async () => {
  const home = findHome({ CODETAP_HOME: scratchFolder() });
  const first = await ensureCertificate(home, at("192.168.1.5"));
  const own = await makeCertificate(["dev.example"]);
  writeFileSync(home.certificate, own.cert);
  writeFileSync(home.certificateKey, own.key);
  await renewCertificate(home, first, at("10.9.8.7"));
  await ensureCertificate(home, at("10.9.8.7"));
  expect(readFileSync(home.certificateKey, "utf8")).toBe(own.key);
});
