import fc from "fast-check";
import { expect, test } from "vitest";
import { parseSpec } from "../../../src/features/specs/document.ts";
import { withDescribed, withFields } from "../../../src/features/specs/edits.ts";
import type { Criterion } from "../../../src/protocol/check.ts";

const OWN = `# Sign in

People sign in.

## Background

Why.

## Goals

Some.

## Acceptance criteria

### Form

* [x] One. Check: \`one\`
  * Two
    \`\`\`json
    {}
    \`\`\`

| A | B |
| - | - |

### Errors

1. Three
   - Check: \`three\`
2. Four
`;
const [ONE, TWO, THREE, FOUR] = parseSpec(OWN).criteria as [Criterion, Criterion, Criterion, Criterion];

test.each<[string, Criterion[], string | RegExp, string]>([
  ["added", [ONE, TWO, THREE, FOUR, { text: "A", command: "a" }], "Four", "Four\n3. [ ] A\n   - Check: `a`"],
  ["put first", [{ text: "A" }, ONE, TWO, THREE, FOUR], "* [x]", "* [ ] A\n* [x]"],
  ["put above a nested one", [ONE, { text: "A" }, TWO, THREE, FOUR], "  * Two", "  * [ ] A\n  * Two"],
  ["removed", [ONE, THREE, FOUR], /\n {2}\* Two[^]*```/, ""],
  ["reworded", [{ ...ONE, text: "A" }, TWO, THREE, FOUR], "One. Check", "A\n  - Check"],
  ["left with no command", [{ text: "One." }, TWO, { text: "Three" }, FOUR], / Check: `one`|\n.*`three`/g, ""],
  ["moved", [ONE, THREE, FOUR, TWO], /\n {2}\* Two[^]*```([^]*)/, "$13. Two\n   ```json\n   {}\n   ```\n"],
])("a criterion is %s, and groups, notes, nesting and ticks stay", (_, criteria, from, to) => {
  expect(withFields(OWN, { criteria })).toBe(OWN.replace(from, to));
});

test("any choice and order of criteria can be written, and the groups stay", () => {
  const choices = fc.shuffledSubarray([ONE, TWO, THREE, FOUR, { text: "# A", command: "a\nb" }], { minLength: 1 });
  const holds = fc.property(choices, (criteria) => {
    const edited = withFields(OWN, { criteria });
    expect(parseSpec(edited).criteria).toEqual(criteria);
    expect(edited).toMatch(/### Form\n[^]*\n\n\| A \| B \|\n\| - \| - \|\n\n### Errors/);
  });
  fc.assert(holds, { seed: 7, numRuns: 50 });
});

test("an agent's drafts come after the user's own text", () => {
  const described = withDescribed(OWN, "Codex", { text: "Blue", criteria: [{ text: "A" }, { text: "B" }] });
  expect(described).toContain(`${OWN}3. [ ] A\n4. [ ] B\n`);
});

test("a description replaces the sections below it only if it brings them all", () => {
  expect(parseSpec(OWN)).toMatchObject({ description: "People sign in.", details: expect.stringContaining("Why.") });
  expect(withFields(OWN, { description: "New." })).toBe(OWN.replace("People sign in.", "New."));
  expect(withFields(OWN, { description: "" })).toBe(OWN.replace("People sign in.\n\n", ""));
  const whole = "New.\n\n## Goals\n\n## Background";
  expect(withFields(OWN, { description: whole })).toBe(OWN.replace(/People[^]*Some\./, whole));
  expect(() => withFields(OWN, { description: "New.\n\n## Goals" })).toThrow('not "Background"');
});

test("an edit of one part keeps every other byte of the file", () => {
  const space = fc.constantFrom("\n\n", "\n\n\n", "  \n\n", "\n \n");
  const item = fc.record({
    above: fc.constantFrom("", "", "### Group\n\n", "A paragraph.\n\n", "| a |\n| - |\n\n", "<!-- mine -->\n\n"),
    marker: fc.constantFrom("- ", "* ", "+ ", "1. "),
    box: fc.constantFrom("", "[ ] ", "[x] "),
    command: fc.constantFrom("", "\n~Check: `@`", "\n~- **Command:** `@`", "\n~- Check:\n~  ```sh\n~  @\n~  ```"),
    note: fc.constantFrom("", "\n~```json\n~{}\n~```", "\n~> A note"),
    isNested: fc.boolean(),
    space,
  });
  const holds = fc.property(fc.array(item, { minLength: 2, maxLength: 5 }), space, fc.nat(), (items, gap, pick) => {
    const sources = items.map(({ marker, box, command, note, isNested, above }, at) => {
      const outer = items.slice(0, at).findLast((one, index) => index === 0 || one.above || !one.isNested);
      const start = (outer && isNested && !above ? " ".repeat(outer.marker.length) : "") + marker;
      return `${start}${box}Words${at}${command}${note}`
        .replaceAll("~", " ".repeat(start.length))
        .replace("@", `run${at}`);
    });
    const list = items.map((one, at) => one.above + sources[at] + one.space).join("");
    const text = `---\ntitle: Name # mine\n---${gap}Prose${gap}## Why\nSo.${gap}## Acceptance criteria${gap}${list}## Notes${gap}`;
    const [{ criteria, problems }, at] = [parseSpec(text), pick % items.length];
    expect([criteria.length, problems]).toEqual([items.length, []]);
    const one = criteria[at]!;
    const edited = (...put: Criterion[]): string => withFields(text, { criteria: criteria.toSpliced(at, 1, ...put) });

    expect(withFields(text, { title: "Other" })).toBe(text.replace("Name", "Other"));
    expect(withFields(text, { description: "Other" })).toBe(text.replace("Prose", "Other"));
    expect(edited({ ...one, text: "Other" })).toBe(text.replace(`Words${at}`, "Other"));
    const commanded = edited({ ...one, command: "other" });
    if (one.command) expect(commanded).toBe(text.replace(`run${at}`, "other"));
    else expect(commanded.replace(/\n *- Check: `other`/, "")).toBe(text);
    expect(edited(one, { text: "Other" }).replace(/\n.*Other/, "")).toBe(text);
    const lines = (whole: string): string[] => whole.split("\n").flatMap((line) => line.trimEnd() || []);
    expect(lines(edited())).toEqual(lines(text.replace(sources[at]!, "")));
  });
  fc.assert(holds, { seed: 7, numRuns: 50 });
});
