import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { keysFor } from "../../../src/agents/claude/keys.ts";
import { scratchFolder } from "../scratch.ts";

function submitKeys(file: string): string[] | undefined {
  const folder = scratchFolder();
  writeFileSync(join(folder, "keybindings.json"), file);
  return keysFor({ HOME: "/nowhere", CLAUDE_CONFIG_DIR: folder }, "chat:submit", "chat:queueSubmit");
}

test.each([
  [{}, ["Enter"]],
  [{ "meta+enter": "chat:submit" }, ["Enter"]],
  [{ Return: "chat:newline", "Opt+Enter": "chat:submit" }, ["M-Enter"]],
  [{ enter: null, "ctrl+shift+enter": "chat:submit" }, ["Escape", "[13;6u"]],
  [{ enter: null, "ctrl+k ctrl+s": "chat:submit" }, ["C-k", "C-s"]],
  [{ enter: null, "ctrl+x": "chat:submit" }, ["C-x", "Enter"]],
  [{ enter: "chat:newline", nokey: "chat:submit" }, ["C-x", "Enter"]],
  [{ enter: "chat:newline", "ctrl+x enter": null }, undefined],
])("with the bindings %j in CLAUDE_CONFIG_DIR, a message is sent by %j", (bindings, keys) => {
  expect(submitKeys(JSON.stringify({ bindings: [{ context: "Chat", bindings }] }))).toEqual(keys);
});

test.each(["{", "[]", '{"bindings":[{"context":"Select","bindings":{"enter":null}}]}'])(
  "the file %s leaves Enter as it is",
  (file) => expect(submitKeys(file)).toEqual(["Enter"]),
);
