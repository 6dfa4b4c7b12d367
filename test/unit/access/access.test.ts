import { chmodSync, statSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openStore } from "../../../src/core/store/store.ts";
import { Access, PAIRING_MS } from "../../../src/daemon/access/access.ts";
import { Addresses } from "../../../src/daemon/access/addresses.ts";
import { ensureOwnerToken } from "../../../src/daemon/access/owner.ts";
import { DeviceTable } from "../../../src/daemon/access/table.ts";
import { Database } from "../../../src/platform/sqlite/database.ts";
import { scratchFolder } from "../scratch.ts";

const OWNER = { kind: "owner" } as const;

function setUp(password?: string): { access: Access; clock: { now: number } } {
  const clock = { now: 1_000_000 };
  const db = new Database(join(scratchFolder(), "test.db"));
  const store = { ...openStore(db), devices: new DeviceTable(db) };
  return { access: new Access(store, { ownerToken: "owner", password }, () => clock.now), clock };
}

test("a pairing code works until it expires, and not from then on", () => {
  const { access, clock } = setUp();
  const [early, late] = [access.createPairingCode(OWNER), access.createPairingCode(OWNER)];
  expect(late.expiresAt).toBe(clock.now + PAIRING_MS);
  clock.now = late.expiresAt - 1;
  const { token, deviceId } = access.pair(early.code, "Phone");
  clock.now = late.expiresAt;
  expect(() => access.pair(late.code, "Phone")).toThrow("wrong, used or expired");
  expect(access.identify(token)).toEqual({ kind: "device", deviceId });
});

test("a code may be typed in lower case, with spaces, and with O and l for 0 and 1", () => {
  const { access } = setUp();
  let code = "";
  while (!/0.*1/.test(code)) ({ code } = access.createPairingCode(OWNER));
  access.pair(code.toLowerCase().replaceAll("-", " ").replaceAll("0", "O").replaceAll("1", "l"), undefined);
  expect(access.devices()).toMatchObject([{ name: "Unnamed device" }]);
});

test("an empty password is no password", () => {
  expect(() => setUp("").access.login("", undefined)).toThrow("Sign-in by password is off");
});

test("a device's last use is noted", () => {
  const { access, clock } = setUp("secret");
  const { token } = access.login("secret", "Phone");
  clock.now += 3600_000;
  access.identify(token);
  expect(access.devices()).toMatchObject([{ pairedAt: 1_000_000, lastSeen: clock.now }]);
});

test("the owner's token lasts, and its file is made private again", () => {
  const path = join(scratchFolder(), "owner.token");
  const token = ensureOwnerToken(path);
  chmodSync(path, 0o644);
  expect(ensureOwnerToken(path)).toBe(token);
  expect(statSync(path).mode & 0o777).toBe(0o600);
});

test("a Host is ours only if it names this machine", () => {
  const ours = ["localhost", "LOCALHOST.", "127.0.0.1", "[::1]", hostname(), "desk.example"];
  const others = ["", "localhost.example", "127.0.0.1.example", "sub.desk.example", "203.0.113.9"];
  expect(
    [...ours, ...others].filter((host) => new Addresses({ allowedHosts: ["Desk.example"] }).isOurHost(host)),
  ).toEqual(ours);
});

test("an address is one that a browser can open", () => {
  expect(new Addresses({ allowedHosts: [] }).url("::1", 1)).toBe("http://[::1]:1");
  expect(new Addresses({ allowedHosts: [] }).url("0.0.0.0", 1)).toMatch(/^http:\/\/[1-9][\d.]+:1$/);
});
