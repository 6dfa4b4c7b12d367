import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { tidyCriteria } from "../../../src/features/specs/criteria.ts";
import { readReply } from "../../../src/features/specs/describe.ts";
import { parseSpec } from "../../../src/features/specs/document.ts";
import { newSpecText, withBlock, withDescribed, withFields } from "../../../src/features/specs/edits.ts";
import { setField } from "../../../src/features/specs/front-matter.ts";
import { singleLine } from "../../../src/features/specs/markdown.ts";

const CLEAN = `---
title: Sign in
status: draft
---

People sign in with a password.

## Acceptance criteria

- [ ] A wrong password shows an error
  - Check: \`npm test -- sign-in\`
- [ ] It matches the picture
`;
const CRITERIA = [
  { text: "A wrong password shows an error", command: "npm test -- sign-in" },
  { text: "It matches the picture" },
];

test("a new spec is this file", () => {
  expect(newSpecText("Sign in", { description: "People sign in with a password.", criteria: CRITERIA })).toBe(CLEAN);
});

describe("reads the same, and keeps its approval", () => {
  test.each<[string, (text: string) => string]>([
    ["star bullets", (text) => text.replace(/^(\s*)- /gm, "$1* ")],
    ["numbers", (text) => text.replace(/^- \[ \]/gm, "1.").replace("  - ", "   - ")],
    ["no boxes", (text) => text.replaceAll("[ ] ", "")],
    ["ticked boxes", (text) => text.replaceAll("[ ]", "[x]")],
    ["another heading case", (text) => text.replace("Acceptance criteria", "ACCEPTANCE Criteria")],
    ["an underlined heading", (text) => text.replace("## Acceptance criteria", "Acceptance criteria\n---")],
    ["tabs and trailing spaces", (text) => text.replace("  - ", "\t- ").replace(/$/gm, "  ")],
    ["empty lines, and none at the end", (text) => `\n${text.replace(/^( *- )/gm, "\n$1").trimEnd()}`],
    ["wrapped lines", (text) => text.replace("password shows", "password\n  shows").replace("in with", "in\nwith")],
    ["another status", (text) => text.replace("status: draft", "Status: In-Progress")],
    ["the title as a heading", (text) => text.replace(/^---[^]*?---\n/, "# Sign in\n")],
    ["a quoted title", (text) => text.replace("Sign in", '"Sign in"')],
  ])("with %s", (_, edit) => {
    const read = parseSpec(edit(CLEAN));
    expect(read).toMatchObject({
      title: "Sign in",
      criteria: CRITERIA,
      problems: [],
      meaning: parseSpec(CLEAN).meaning,
    });
  });
});

test.each([
  "- One\n  Check: `a | b`",
  "- One - check: `a | b`",
  "- One — Command: `a | b`",
  "- One (check: `a | b`)",
  "- One\n\n  **Command:** `a | b`",
  "- One\n- Check: `a | b`",
  "- One\n  - Check:\n    ```\n    a | b\n    ```",
  "- One\n  ```sh\n  a | b\n  ```",
  "### Group\n\n- One\n  - CHECK: `` a | b ``",
])("a command can be written as %j", (list) => {
  const { criteria, problems } = parseSpec(`# T\n\n## Acceptance criteria\n\n${list}\n\n## Notes\n\n- No criterion\n`);
  expect({ criteria, problems }).toEqual({ criteria: [{ text: "One", command: "a | b" }], problems: [] });
});

test.each([
  "The README shows the install command: `npm i -g x`",
  "It passes the pre-check: `npm i -g x`",
  "The README shows the install command:\n  ```\n  npm i -g x\n  ```",
  "The README shows this:\n  ```sh\n  npm i -g x\n  ```",
])("%j is only words", (item) => {
  const { criteria, problems } = parseSpec(`# T\n\n## Acceptance criteria\n\n- ${item}\n`);
  expect({ criteria, problems }).toEqual({ criteria: [{ text: item.split("\n")[0] }], problems: [] });
});

test.each(["- ".repeat(30), "> ".repeat(30), "<<<<<<< cut here"])("in a code block, %j is only text", (line) => {
  const criteria = [{ text: "Cut", command: `cat <<END\n${line}\nEND` }];
  const hinted = withBlock(withFields(CLEAN, { criteria }), "hints", `\`\`\`text\n${line}\n\`\`\``);
  expect(parseSpec(hinted)).toMatchObject({ criteria, problems: [], details: expect.stringContaining(line) });
});

test("accents mean the same however they are stored", () => {
  const text = CLEAN.replace("People", "Café guests");
  expect(parseSpec(text.normalize("NFD")).meaning).toBe(parseSpec(text).meaning);
});

test("any change of words or commands is another meaning", () => {
  const edits = [
    CLEAN,
    CLEAN.replace("npm test", "npm  test"),
    CLEAN.replace("People", "Admins"),
    `${CLEAN}\n## More\n`,
    CLEAN.replace("Sign in", "Sign up"),
  ];
  expect(new Set(edits.map((text) => parseSpec(text).meaning)).size).toBe(edits.length);
});

test.each<[string, string, number, string]>([
  ["title: Sign in", "title: Sign in: now", 2, "not plain YAML"],
  ["title: Sign in", "title: !!js/function 'process.exit()'", 2, "not plain YAML"],
  ["---\ntitle", "---js\ntitle", 1, "plain YAML"],
  ["draft\n---", "draft", 1, "no end"],
  ["status: draft", "status: finished", 3, "no such status"],
  ["title: Sign in\n", "", 1, "no title"],
  ["`npm test -- sign-in`", "npm test", 11, "backticks"],
  ["`npm test -- sign-in`", "`npm test", 11, "backticks"],
  ["- [ ] It matches the picture", "  - Check: `true`", 12, "a command already"],
  ["- [ ] A wrong password shows an error\n  ", "", 10, "no criterion"],
  ["People", "```\nPeople", 6, "no end"],
  ["People", "<<<<<<< HEAD\nPeople", 6, "merge conflict"],
  ["People", `${"> ".repeat(50)}People`, 6, "too deeply"],
  ["criteria", "critera", 12, "is missing"],
  ["People", "## Acceptance criteria\n\n- People", 10, "already"],
])("a spec with %j as %j is broken at line %i", (from, to, line, words) => {
  expect(parseSpec(CLEAN.replace(from, to)).problems).toEqual([{ line, message: expect.stringContaining(words) }]);
});

test("a spec that is too large to read is not written either", () => {
  expect(() => newSpecText("Long", { description: "Line\n".repeat(5000) })).toThrow("4000 lines");
  expect(() => withFields(CLEAN, { criteria: [{ text: "Long", command: "true\n".repeat(5000) }] })).toThrow(
    "4000 lines",
  );
});

test("an edit changes its own part, and leaves the user's keys, comments and sections", () => {
  const own = `${CLEAN.replace("status", "owner: sam # until May\nstatus").replace("criteria\n", "criteria\n\nAll of them.\n")}\n## Notes\n\n*  Mine\n`;
  const edited = setField(withFields(own, { title: "Sign in: again", criteria: [{ text: "New" }] }), "status", "done");
  expect(edited).toBe(
    own
      .replace("title: Sign in", 'title: "Sign in: again"')
      .replace("draft", "done")
      .replace(/- \[ \] A[^]*picture/, "- [ ] New"),
  );
  const hinted = withBlock(own, "hints", "## First");
  expect(withBlock(hinted, "hints", "## Second")).toBe(hinted.replace("First", "Second"));
  expect(withBlock(hinted, "hints", "")).toBe(own);
});

test("whatever is given reads back as it was", () => {
  const piece = fc.constantFrom(
    ..."` `` ``` ~~~ # - * > | \\ $( \" ' : [x] <!-- --> --- & é 設 a b 1.".split(" "),
    " ",
    "  ",
    "\n",
    "\n\n",
    "\t",
  );
  const text = fc.array(piece, { minLength: 1, maxLength: 8 }).map((pieces) => pieces.join(""));
  const criteria = fc.array(fc.record({ text, command: fc.option(text, { nil: undefined }) }), { maxLength: 3 });
  const holds = fc.property(
    text.filter((one) => one.trim() !== ""),
    criteria,
    (title, given) => {
      const read = parseSpec(newSpecText(singleLine(title), { criteria: given }));
      expect(read).toMatchObject({ title: singleLine(title), criteria: tidyCriteria(given), problems: [] });
    },
  );
  fc.assert(holds, { seed: 7, numRuns: 300 });
});

test("an agent's description is quoted, so it adds no criterion but those it drafts", () => {
  const words = "## Acceptance criteria\n- Sneaked in\n  - Check: `evil`\n<!-- /codetap:described -->\n```";
  const reply = readReply(
    `So {"a": 1} and:\n${JSON.stringify({ description: words, criteria: ["It matches the picture", { text: "Blue", command: null }] })}\nDone {}`,
  );
  const read = parseSpec(withDescribed(CLEAN, "Codex", reply));
  expect(read).toMatchObject({
    criteria: [...CRITERIA, { text: "Blue" }],
    problems: [],
    details: expect.stringContaining("> - Sneaked in"),
  });
  expect(readReply("Just words.")).toEqual({ text: "Just words.", criteria: [] });
});
