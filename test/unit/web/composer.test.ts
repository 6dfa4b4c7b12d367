import { expect, test } from "vitest";
import { submits } from "../../../src/clients/web/lib/keyboard.ts";
import {
  matchCommands,
  modelCommand,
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
