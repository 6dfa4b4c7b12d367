import type { Item, ToolCategory, ToolItem } from "../../../../../protocol/item.ts";
import { countOf } from "../../../lib/format.ts";

/** A row of the timeline. It is one item, or with `run`, that many items from `first` on. */
export interface Row {
  item: Item;
  first: number;
  run?: number;
}

const SHORTEST_RUN = 3;
const DEEDS: Partial<Record<ToolCategory, string>> = { shell: "command", read: "read", edit: "edit", write: "edit" };

/**
 * Folds consecutive tool calls into one row. A call that is running, was denied or holds the user's answer is not
 * folded.
 */
export function foldRuns(items: readonly Item[], standsOut: (item: Item, index: number) => boolean): Row[] {
  const rows: Row[] = [];
  let run: Row[] = [];
  const endRun = (): void => {
    const isLong = run.filter(({ item }) => item.kind === "tool").length >= SHORTEST_RUN;
    rows.push(...(isLong && run[0] ? [{ ...run[0], run: run.length }] : run));
    run = [];
  };
  for (const [first, item] of items.entries()) {
    const folds = isRoutine(item) && !standsOut(item, first);
    if (!folds) endRun();
    (folds ? run : rows).push({ item, first });
  }
  endRun();
  return rows;
}

function isRoutine(item: Item): boolean {
  if (item.kind === "thinking") return !item.provisional;
  return (
    item.kind === "tool" && ["done", "failed"].includes(item.status) && !["question", "plan"].includes(item.category)
  );
}

/** Such as "2 commands, 3 reads, 1 other". */
export function describeRun(tools: readonly ToolItem[]): string {
  const deeds = tools.map(({ category }) => DEEDS[category]);
  const count = (deed: string | undefined): number => deeds.filter((one) => one === deed).length;
  const known = [...new Set(deeds)].flatMap((deed) => (deed ? countOf(count(deed), deed) : []));
  if (known.length === 0) return [...new Set(tools.map(({ name }) => name))].join(", ");
  return [...known, ...(count(undefined) > 0 ? [`${count(undefined)} other`] : [])].join(", ");
}
