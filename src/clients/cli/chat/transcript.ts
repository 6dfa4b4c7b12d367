import type { Item } from "../../../protocol/item.ts";
import { plainText } from "../../../protocol/text.ts";
import { style } from "../output.ts";
import { renderItem } from "../render/sessions.ts";

export interface Progress {
  /** New lines, which stay in the terminal's scrollback. */
  lines: string[];
  /** What is still changing: the start of a reply's next line, or a call that runs. */
  unfinished: string[];
}

interface Printed {
  kind: Item["kind"];
  text: string;
}

/** Turns a timeline that keeps changing into lines that are each printed once. */
export class Transcript {
  /** By item, the text that has been printed. */
  #printed = new Map<string, Printed>();

  advance(items: readonly Item[], isAtWork: boolean): Progress {
    const ids = new Set(items.map(({ id }) => id));
    // A provisional item may be saved under another id.
    const replaced = [...this.#printed].flatMap(([id, printed]) => (ids.has(id) ? [] : printed));
    const isKnown = (item: Item): boolean => this.#printed.has(item.id);
    const firstKnown = items.findIndex(isKnown);
    const printed = new Map<string, Printed>();
    const progress: Progress = { lines: [], unfinished: [] };
    for (const [index, item] of items.entries()) {
      const text = item.kind === "tool" ? "" : item.text;
      const heir = replaced.findIndex((old) => old.kind === item.kind && old.text !== "" && text.startsWith(old.text));
      const before = this.#printed.get(item.id) ?? (heir < 0 ? undefined : replaced.splice(heir, 1)[0]);
      // After a reconnect the page may reach further back than before.
      const isOld = !before && index < firstKnown && item.kind !== "tool";
      const isGrowing = isAtWork && item.provisional === true && index === items.length - 1;
      const done = isOld ? text : show(item, before?.text, isGrowing, progress);
      if (done !== undefined) printed.set(item.id, { kind: item.kind, text: done });
    }
    this.#printed = printed;
    return progress;
  }
}

/** Gives all of the item's text that has been printed afterwards, if any. */
function show(item: Item, before: string | undefined, isGrowing: boolean, to: Progress): string | undefined {
  if (item.kind === "assistant") {
    const end = Math.max(before?.length ?? 0, isGrowing ? item.text.lastIndexOf("\n") + 1 : item.text.length);
    const [fresh, rest] = [item.text.slice(before?.length ?? 0, end), item.text.slice(end)];
    if (fresh) to.lines.push(plainText(fresh).replace(/\n$/, ""));
    if (rest) to.unfinished.push(plainText(rest));
    return item.text.slice(0, end);
  }
  if (before !== undefined) return before;
  if (item.kind === "tool" ? item.status === "running" : item.kind === "thinking" && isGrowing) {
    to.unfinished.push(item.kind === "tool" ? renderItem({ ...item, output: undefined }) : style("dim", "Thinking…"));
    return undefined;
  }
  to.lines.push(item.kind === "user" ? `\n${renderItem(item)}` : renderItem(item));
  return item.kind === "tool" ? "" : item.text;
}
