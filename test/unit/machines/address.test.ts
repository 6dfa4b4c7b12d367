import { expect, test } from "vitest";
import { onMachine, parseRoute, splitMachine } from "../../../src/clients/web/lib/routes.ts";
import { readFingerprint, readPairingLink } from "../../../src/features/machines/address.ts";
import { screenFrame } from "../../../src/features/machines/bridge.ts";
import { isEnclosed } from "../../../src/platform/network.ts";

test("plain HTTP is enclosed on loopback and in a tailnet only", () => {
  const enclosed = ["127.0.0.1", "127.9.9.9", "::1", "100.64.0.1", "100.127.255.254", "fd7a:115c:a1e0::1"];
  const open = ["0.0.0.0", "100.63.255.255", "100.128.0.1", "192.168.1.2", "fd7a:115c:a1e1::1", "box.ts.net", ""];
  expect([...enclosed, ...open].filter(isEnclosed)).toEqual(enclosed);
});

test.each([
  "https://box.ts.net/pair#AB12-CD34",
  '"https://box.ts.net:443/pair#AB12-CD34"\r\n',
  "Or open <HTTPS://Box.ts.net/pair/#AB12-CD34>.",
  "https://box.ts.net/pair#AB12-CD34.",
])("reads the link %j", (text) => {
  expect(readPairingLink(text)).toEqual({ url: "https://box.ts.net", code: "AB12-CD34" });
});

test.each([
  "AB12-CD34",
  "https://box/pair",
  "https://box/#AB12-CD34",
  "ftp://box/pair#AB12-CD34",
  "https://[/pair#AB12",
])("refuses %j, and does not repeat it", (text) =>
  expect(() => readPairingLink(text)).toThrow(/^That is not a pairing link(?!.*AB12)/),
);

test("reads a fingerprint however it was spaced, but only a whole one", () => {
  for (const gap of ["", ":", " ", "\n "])
    expect(readFingerprint(Array(32).fill("a0").join(gap))).toBe("A0".repeat(32));
  expect(() => readFingerprint("A0 A0")).toThrow("32 pairs");
});

test("a snapshot loses what is malformed, and keeps what is only new", () => {
  const request = { id: "r", sessionId: "s", kind: "riddle", title: "t", options: [], since: 1, hint: "new" };
  const requests = [null, request, { ...request, kind: {} }, { ...request, options: 1 }];
  const screened: unknown = JSON.parse(screenFrame(JSON.stringify({ type: "snapshot", requests, boats: [1] }))!);
  expect(screened).toEqual({
    type: "snapshot",
    requests: [request],
    sessions: [],
    messages: [],
    tasks: [],
    boats: [1],
  });
});

test("a machine has every screen but those that cover all", () => {
  expect(["/", "/?q=a", "/settings", "/new", "/s/1?at=2", "/m/b/s/1"].map((path) => onMachine("a", path))).toEqual([
    ...["/", "/?q=a", "/settings", "/m/a/new", "/m/a/s/1?at=2", "/m/b/s/1"],
  ]);
  expect(parseRoute("/m/a/s/1/terminal")).toEqual({ screen: "terminal", sessionId: "1" });
  expect(["/m/a/s/1", "/m/a/", "/m/a/settings", "/s/1"].map((path) => splitMachine(path).machine)).toEqual([
    "a",
    "",
    "",
    "",
  ]);
});
