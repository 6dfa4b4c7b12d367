import fs from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { isGenerated, refuseProjectPlugins } from "../../../src/agents/opencode/project.ts";
import { PLUGIN } from "../../../src/agents/opencode/workspace.ts";
import { scratchFolder } from "../scratch.ts";

const STAMPED = `${PLUGIN}\n// <!-- codetap init: 0123456789ab. -->\n`;

function projectWith(name: string, text: string): string {
  const root = scratchFolder();
  for (const folder of [".git", "app", dirname(name)]) fs.mkdirSync(join(root, folder), { recursive: true });
  fs.writeFileSync(join(root, name), text);
  return root;
}

test.each([
  [".opencode/plugins/a.js", ""],
  [".opencode/plugin/.a.ts", ""],
  [".opencode/plugins/codetap.js", `${STAMPED}process.exit();\n`],
  [".opencode/opencode.json", '{"plugin": [], "plugins": ["./a.js"]}'],
  ["opencode.jsonc", '// Ours.\n{"plugin": ["some-package"],}'],
])("a project that has a plugin in %s gets no reviewer, also in a subfolder", (name, text) => {
  expect(() => refuseProjectPlugins(join(projectWith(name, text), "app"))).toThrow(name);
});

test("the plugin of `codetap init` and a config with none stand in no reviewer's way", () => {
  for (const root of [
    projectWith(".opencode/plugins/codetap.js", STAMPED),
    projectWith("opencode.json", '{"plugin": []}'),
  ])
    expect(() => refuseProjectPlugins(root)).not.toThrow();
});

test("a manifest is OpenCode's own only while it names nothing else", () => {
  const name = ".opencode/package.json";
  const isOwn = (more: object): boolean =>
    isGenerated(
      join(projectWith(name, JSON.stringify({ dependencies: { "@opencode-ai/plugin": "1", ...more } })), name),
    );
  expect([isOwn({}), isOwn({ zod: "4" })]).toEqual([true, false]);
  expect(["/a/.opencode/.gitignore", "/a/.opencode/notes.md", "/a/package-lock.json"].map(isGenerated)).toEqual([
    true,
    false,
    false,
  ]);
});
