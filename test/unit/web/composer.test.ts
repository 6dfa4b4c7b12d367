import { expect, test } from "vitest";
import { submits } from "../../../src/clients/web/lib/keyboard.ts";
import {
  mergePrompts,
  removeEverywhere,
  saveEverywhere,
} from "../../../src/clients/web/screens/chat/composer/saved-prompts.ts";
import {
  matchCommands,
  modelCommand,
  noteCommand,
  recentCommands,
  typedCommand,
} from "../../../src/clients/web/screens/chat/composer/slash-commands.ts";

const enter = { key: "Enter", keyCode: 13, isComposing: false, shiftKey: false, ctrlKey: false, metaKey: false };

test("Enter sends at a desk, and is a newline with Shift or on a touch keyboard", () => {
  expect(submits(enter, false)).toBe(true);
  expect(submits({ ...enter, shiftKey: true }, false)).toBe(false);
  expect(submits(enter, true)).toBe(false);
  expect(submits({ ...enter, metaKey: true }, true)).toBe(true);
});

test("Enter that confirms a composed word never sends", () => {
  expect(submits({ ...enter, isComposing: true }, false)).toBe(false);
  expect(submits({ ...enter, keyCode: 229 }, false)).toBe(false);
});

test("the picker is for a command's name, not for its arguments or a path", () => {
  expect(["/", "/co", "/compact now", "/etc/hosts", "a /b"].map(typedCommand)).toEqual([
    "",
    "co",
    undefined,
    undefined,
    undefined,
  ]);
});

test("the picker offers /model once, and the best match first", () => {
  const offered = ["review", "model", "view-all", "view"].map((name) => ({ name, description: "" }));
  expect(matchCommands(offered, "View").map(({ name }) => name)).toEqual(["view", "view-all", "review"]);
  expect(matchCommands(offered, "mod")).toHaveLength(1);
});

test("/model opens the sheet, and /models is the agent's", () => {
  const models = ["/model", "/model opus ", "/model set flash", "/models"].map((text) => modelCommand(text)?.model);
  expect(models).toEqual(["", "opus", "flash", undefined]);
});

test("recent and useful commands come first, and removed and debugging ones only by their whole name", () => {
  const offered = Object.entries({
    agents: "(removed) Ask Claude to create subagents",
    batch: "",
    compact: "",
    debug: "Enable debug logging for this session",
    heapdump: "",
    ship: "",
  }).map(([name, description]) => ({ name, description }));
  for (const text of ["/ship it", "no command", "/etc/hosts is odd"]) noteCommand("one", text);
  const names = (typed: string): string[] =>
    matchCommands(offered, typed, recentCommands("one")).map(({ name }) => name);
  expect(names("")).toEqual(["ship", "model", "compact", "batch"]);
  expect([names("heap"), names("heapdump"), recentCommands("other")]).toEqual([[], ["heapdump"], []]);
});

test("the saved prompts of all machines are one list, and a deletion that one misses is an error", async () => {
  const [a, b] = [
    { id: "a", text: "A" },
    { id: "b", text: "B" },
  ];
  expect(mergePrompts([[a], undefined, [b, a]])).toEqual([a, b]);
  const up = { save: () => Promise.resolve(), remove: () => Promise.resolve() };
  const down = { save: () => Promise.reject(new Error("away")), remove: () => Promise.reject(new Error("away")) };
  await saveEverywhere([down, up], "A");
  await expect(saveEverywhere([down], "A")).rejects.toThrow("away");
  await expect(removeEverywhere([up, down], "a")).rejects.toThrow("away");
});
