import { existsSync, lstatSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { addHooks, guestCommand, removeHooks } from "../../../src/agents/shared/settings-hooks.ts";
import { readJsonc } from "../../../src/platform/jsonc.ts";

const OWN = '{\n  // Mine.\n  "theme": "dark",\n  "hooks": { "Stop": [{ "hooks": [{ "command": "say done" }] }] }\n}\n';

function create(content?: string | Buffer) {
  const folder = mkdtempSync(join(tmpdir(), "codetap-it's-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, "settings.json");
  if (content !== undefined) writeFileSync(path, content);
  const entry = { hooks: [{ command: guestCommand(folder, "Name") }] };
  return {
    path,
    entry,
    add: () => addHooks(path, folder, { Stop: [entry], Start: [entry] }),
    remove: () => removeHooks(path, folder),
  };
}

test("a file that is not UTF-8 is refused by name, and left as it is", () => {
  const bytes = Buffer.from('{"name": "Zoë"}', "latin1");
  const { path, add } = create(bytes);
  expect(add).toThrow(path);
  expect(readFileSync(path)).toEqual(bytes);
});

test.each([
  ["comments and hooks", OWN],
  ["a BOM and CRLF", `\ufeff${OWN.replaceAll("\n", "\r\n")}`],
  ["UTF-16", Buffer.from(`\ufeff${OWN}`, "utf16le")],
  ["a trailing comma", '{"a": 1,}'],
  ["nothing", ""],
])("a file with %s gets our hooks once, and its bytes back", (_, content) => {
  const { path, entry, add, remove } = create(content);
  const before = readJsonc(path) as { hooks?: { Stop: unknown[] } };
  add();
  add();
  expect(readJsonc(path)).toEqual({
    ...before,
    hooks: { Stop: [...(before.hooks?.Stop ?? []), entry], Start: [entry] },
  });
  remove();
  expect(readFileSync(path)).toEqual(Buffer.from(content));
});

test("a file that we made is removed again", () => {
  const { path, add, remove } = create();
  add();
  remove();
  expect(existsSync(path)).toBe(false);
});

test.each([OWN, '{\n  // Mine.\n  "theme": "dark"\n}\n'])(
  "what the user changes in between stays, with their comments",
  (content) => {
    const { path, add, remove } = create(content);
    const before = readJsonc(path) as object;
    add();
    writeFileSync(path, readFileSync(path, "utf8").replace("dark", "light"));
    remove();
    expect(readJsonc(path)).toEqual({ ...before, theme: "light" });
    expect(readFileSync(path, "utf8")).toContain("// Mine.");
  },
);

test("a link into the user's dotfiles stays a link", () => {
  const { path, add } = create();
  writeFileSync(`${path}.real`, OWN);
  symlinkSync(`${path}.real`, path);
  add();
  expect(lstatSync(path).isSymbolicLink()).toBe(true);
  expect(readFileSync(`${path}.real`, "utf8")).toContain("Start");
});

test.each(['{"a": ', "[]", '{"hooks": {"Stop": "x"}}'])("%s is refused and left untouched", (content) => {
  const { path, add } = create(content);
  expect(add).toThrow(/settings\.json.*Fix/);
  expect(readFileSync(path, "utf8")).toBe(content);
});
