import { expect, test } from "vitest";
import { ScreenReply } from "../../../src/agents/gemini/screen-reply.ts";
import { toScreen } from "../../../src/platform/tmux/screen.ts";

const WIDTH = 40;
const RULE = "─".repeat(WIDTH);
const PROMPT = ["▄".repeat(WIDTH), " > a prompt", "   on two rows", "▀".repeat(WIDTH)];
const FOOT = ["", " ⠙ Thinking... (esc to cancel, 1s)", RULE, " Shift+Tab to accept edits", " >   Type your message"];

/** The last rows of the transcript, as Gemini draws them above its composer. */
function screen(rows: string[], height = 100) {
  const lines = [...rows, "", "", ...FOOT].slice(-height);
  return toScreen(lines, "✦", { x: 3, y: lines.length - 1 });
}
const reply = (...rows: string[]) => rows.map((row, index) => (index === 0 ? `✦ ${row}` : row && `  ${row}`));
const read = (rows: string[]) => new ScreenReply().read(screen(rows));

test("only a reply at the foot of the screen is read, and only when it changes", () => {
  const reader = new ScreenReply();
  expect(reader.read(screen([...reply("earlier"), ...PROMPT]))).toBeUndefined();
  expect(reader.read(screen([...PROMPT, ...reply("Hello")]))).toBe("Hello");
  expect(reader.read(screen([...PROMPT, ...reply("Hello")]))).toBeUndefined();
  expect(read([...reply("I will look"), "", "  ✓  ReadFile  README.md"])).toBeUndefined();
  expect(read([...reply("I will look"), "╭──╮", "│ ⊷  Shell ls │", "╰──╯"])).toBeUndefined();
  expect(read(["   the end of a long prompt"])).toBeUndefined();
});

test("the desk's queue and the to-do list are no part of it", () => {
  const trays = ["", "  Queued (press ↑ to edit):", "    later", RULE, " Todo  0/2 completed", "", " » one"];
  expect(read([...reply("Hello"), ...trays])).toBe("Hello");
  expect(read([...reply("Hello"), "", ...trays.slice(3)])).toBe("Hello");
});

test("paragraphs, lists, code and tables come back as Markdown", () => {
  const rows = reply(
    ...["A paragraph that is long enough to be", "wrapped.", "A line of its own", ""],
    ...[" - an item that is just as long as one", "   row", "   - nested", " 1. first", ""],
    ...[" 1 function a() {", " 2", " 3   return 1; // a comment that goes", "   onward", " 4 }", ""],
    ...["┌───┬───┐", "│ a │ b │", "├───┼───┤", "│ 1 │ 2 │", "└───┴───┘", "end"],
  );
  expect(read(rows)?.split("\n")).toEqual([
    ...["A paragraph that is long enough to be wrapped.", "A line of its own", ""],
    ...[" - an item that is just as long as one row", "   - nested", " 1. first", ""],
    ...["````", "function a() {", "", "  return 1; // a comment that goes onward", "}", "````", ""],
    ...["", "| a | b |", "|---|---|", "| 1 | 2 |", "", "end"],
  ]);
});

test.each([1, 3, 7])("rows that scroll away are kept, at %i new rows a look", (step) => {
  const rows = Array.from({ length: 43 }, (_, index) => (index % 4 === 1 ? "" : index % 4 ? "again" : `row ${index}`));
  const reader = new ScreenReply();
  let text;
  for (let count = 1; count <= rows.length; count += step)
    text = reader.read(screen([...PROMPT, ...reply(...rows.slice(0, count))], 22)) ?? text;
  expect(text).toBe(rows.join("\n"));
});

test("a jump of more than a screen leaves a mark, and a half-drawn frame loses nothing", () => {
  const reader = new ScreenReply();
  reader.read(screen(reply("start")));
  expect(reader.read(toScreen(["", ""], "✦", { x: 0, y: 0 }))).toBeUndefined();
  expect(reader.read(screen(["  much", "  later"]))).toBe("start\n\n…\n\nmuch\nlater");
});

test("a diff that fills the screen is no more of the reply before its call", () => {
  const reader = new ScreenReply();
  reader.read(screen(reply("I will write it.")));
  reader.end();
  expect(reader.read(screen(["      28 KEY=x", "      29 OTHER=y"]))).toBeUndefined();
});

test("a resize does not double what is on the screen", () => {
  const reader = new ScreenReply();
  reader.read(screen(reply("start", "one", "two")));
  const { lines, cursor } = screen(["  one two"]);
  const wider = lines.map((line) => (line === RULE ? RULE + RULE : line));
  expect(reader.read(toScreen(wider, "✦", cursor))).toBe("…\n\none two");
});
