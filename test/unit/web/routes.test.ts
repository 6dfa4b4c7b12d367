import { expect, test } from "vitest";
import {
  changesPath,
  chatPath,
  filesPath,
  hitPath,
  parseHit,
  parseRoute,
  terminalPath,
} from "../../../src/clients/web/lib/routes.ts";

test("any session id survives its address", () => {
  const sessionId = "a/b #%?";
  expect(parseRoute(chatPath(sessionId))).toEqual({ screen: "chat", sessionId });
  expect(parseRoute(terminalPath(sessionId))).toEqual({ screen: "terminal", sessionId });
  expect(parseRoute(changesPath(sessionId))).toEqual({ screen: "changes", sessionId });
  for (const path of ["", "a b/#%?.txt"])
    expect(parseRoute(filesPath(sessionId, path))).toEqual({ screen: "changes", sessionId, path });
});

test.each(["/s", "/s/%", "/s/a/b", "/news"])("%s is no screen", (path) => {
  expect(parseRoute(path)).toEqual({ screen: "unknown" });
});

test("a hit survives its address, and a match of the title alone opens the end", () => {
  const snippet = [
    { text: "a&b #1", match: true },
    { text: " and ", match: false },
    { text: "日本", match: true },
  ];
  const url = new URL(hitPath("s", { place: "12.x", itemId: "a/b?", snippet }), "http://host");
  expect(parseHit(url.search)).toEqual({ place: "12.x", itemId: "a/b?", words: ["a&b #1", "日本"] });
  expect(hitPath("s", { snippet })).toBe(chatPath("s"));
});
