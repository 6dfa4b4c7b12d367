import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { listListeners, parseLsof, parseProcTable } from "../../../src/platform/listeners.ts";

test("a port of this process is found while it is open, and no longer", async () => {
  const server = createServer();
  onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const own = { pid: process.pid, port: (server.address() as AddressInfo).port, host: "127.0.0.1" };
  expect(await listListeners()).toContainEqual(own);
  await once(server.close(), "close");
  expect(await listListeners()).not.toContainEqual(own);
});

test("Linux's table gives only the sockets that listen where loopback reaches them", () => {
  const row = (address: string, state = "0A"): string =>
    `  0: ${address}:1435 00000000:0000 ${state} 00000000:00000000 00:00000000 00000000  1000  0 77 1`;
  const table = [
    "  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode",
    ...["0100007F", "00000000", "024DA8C0", `${"0".repeat(24)}01000000`, "0".repeat(32)].map((one) => row(one)),
    row("0000000000000000FFFF00000100007F"),
    row("0100007F", "01"),
  ];
  expect(parseProcTable(table.join("\n"))).toEqual(
    ["127.0.0.1", "127.0.0.1", "::1", "localhost", "127.0.0.1"].map((host) => ({
      host,
      port: 5173,
      uid: 1000,
      inode: "77",
    })),
  );
});

test("so do the fields of lsof, which macOS has", () => {
  const fields =
    "p41\nf23\ntIPv6\nn[::1]:5173\nf24\ntIPv4\nn192.168.1.4:80\np52\nf9\ntIPv4\nn*:3000\nf10\ntIPv6\nn*:8080\n";
  expect(parseLsof(fields)).toEqual([
    { pid: 41, port: 5173, host: "::1" },
    { pid: 52, port: 3000, host: "127.0.0.1" },
    { pid: 52, port: 8080, host: "localhost" },
  ]);
});
