import type { AgentTerminal } from "../adapter.ts";
import { REDRAW_MS } from "./view.ts";
import type { DialogView, ScreenReader } from "./view.ts";

export interface MenuOption {
  /** Without a description that stands beside it. */
  label: string;
  number?: number;
  /** What to type for it, in a menu that takes a typed answer and then Enter. */
  typed?: string;
  selected: boolean;
  /** Its row among the dialog's lines. */
  row: number;
}

const NUMBERED = /^\s*(?:([❯›●>])|[↑↓])?\s*(\d+)\.\s+(\S.*)$/;
const MARKED = /^(\s*❯ )\S/;

/** The menu that has the selection mark. A numbered list in the dialog's text has none. */
export function readMenu(lines: string[]): MenuOption[] {
  const runs: MenuOption[][] = [];
  for (const [row, line] of lines.entries()) {
    const [, mark, digits, text] = NUMBERED.exec(line) ?? [];
    if (!text) continue;
    const option = { label: labelOf(text), number: Number(digits), selected: mark !== undefined, row };
    if (runs.at(-1)?.at(-1)?.number === option.number - 1) runs.at(-1)?.push(option);
    else runs.push([option]);
  }
  return runs.findLast((run) => run.length > 1 && run.some((option) => option.selected)) ?? readPlainMenu(lines);
}

/** Unnumbered options stand in one column, next to the marked one. */
function readPlainMenu(lines: string[]): MenuOption[] {
  const marked = lines.findLastIndex((line) => MARKED.test(line));
  const column = MARKED.exec(lines[marked] ?? "")?.[1]?.length;
  if (column === undefined || !lines.slice(marked).some((line) => /enter to confirm/i.test(line))) return [];
  const isOption = (row: number): boolean => row === marked || lines[row]?.search(/\S/) === column;
  let row = marked;
  while (isOption(row - 1)) row--;
  const options: MenuOption[] = [];
  for (; isOption(row); row++)
    options.push({ label: labelOf(lines[row]?.slice(column) ?? ""), selected: row === marked, row });
  return options;
}

function labelOf(text: string): string {
  return text.split(/\s{2,}/)[0] ?? text;
}

/** What `pick` and `moveTo` work on: a dialog that `isSame` recognises on a fresh look before every key. */
export interface MenuTarget {
  terminal: AgentTerminal;
  reader: ScreenReader;
  isSame: (view: DialogView) => boolean;
}

function lookAtMenu({ terminal, reader, isSame }: MenuTarget): Promise<DialogView | undefined> {
  return terminal.until((screen) => {
    const view = reader.read(screen);
    return view.kind === "dialog" && isSame(view) ? view : undefined;
  }, REDRAW_MS);
}

/** Chooses by label, since numbers move. False, with nothing chosen, if the dialog or the option is not there. */
export async function pick(target: MenuTarget, wanted: (label: string) => boolean): Promise<boolean> {
  const option = (await lookAtMenu(target))?.menu.find(({ label }) => wanted(label));
  if (!option) return false;
  if (option.typed) {
    if (!(await typeAnswer(target, option.typed))) return false;
    await target.terminal.press("Enter");
    return true;
  }
  const digit = target.reader.digitsAnswer && option.number !== undefined && option.number < 10;
  if (!digit && !(await moveTo(target, wanted))) return false;
  await target.terminal.press(digit ? String(option.number) : "Enter");
  return true;
}

/** Types into a menu's answer field. True once the field holds just that. */
export async function typeAnswer({ terminal, reader, isSame }: MenuTarget, typed: string): Promise<boolean> {
  await terminal.press(...typed.split(""));
  const isEchoed = await terminal.until((screen) => {
    const view = reader.read(screen);
    return view.kind === "dialog" && isSame(view) && ` ${screen.lines[screen.cursor.y]}`.endsWith(` ${typed}`);
  }, 2000);
  return isEchoed === true;
}

/** Moves the selection one seen step at a time. */
export async function moveTo(target: MenuTarget, wanted: (label: string) => boolean): Promise<boolean> {
  const selectedIn = (view: DialogView): string | undefined => view.menu.find((option) => option.selected)?.label;
  for (let step = 0; step < 20; step++) {
    const view = await lookAtMenu(target);
    const to = view?.menu.findIndex(({ label }) => wanted(label)) ?? -1;
    if (!view || to < 0) return false;
    const from = view.menu.findIndex((option) => option.selected);
    if (from === to) return true;
    await target.terminal.press(to > from ? "Down" : "Up");
    await target.terminal.until((screen) => {
      const next = target.reader.read(screen);
      return next.kind !== "dialog" || selectedIn(next) !== selectedIn(view);
    }, 1000);
  }
  return false;
}
