import type { ReactNode } from "react";
import type { Item } from "../../../../../protocol/item.ts";
import { DiffStat } from "../../../ui/code.tsx";
import { Icon } from "../../../ui/icon.tsx";
import { useRemembered, useTimelineScope } from "./context.ts";
import { isFold, ItemRow } from "./item-view.tsx";
import { describeRun } from "./runs.ts";

interface Props {
  items: readonly Item[];
  first: number;
  count: number;
  above: ReactNode;
}

/** A run of tool calls as one row, which opens to theirs. */
export function RunRow({ items, first, count, above }: Props): ReactNode {
  const { memory } = useTimelineScope();
  const members = items.slice(first, first + count);
  // A call that the user is reading must not be folded away when the next one ends.
  const [open, setOpen] = useRemembered(`run ${members[0]?.id}`, () =>
    members.some(({ id }) => memory.get(`open ${id}`)),
  );
  const tools = members.filter((item) => item.kind === "tool");
  const failed = tools.filter(({ status }) => status === "failed").length;
  const sum = (key: "added" | "removed"): number =>
    tools.reduce((lines, tool) => lines + (tool.status === "done" ? (tool[key] ?? 0) : 0), 0);
  return (
    <div>
      <div
        className="entry"
        data-joins-above={isFold(items[first - 1]) || undefined}
        data-joins-below={open || isFold(items[first + count]) || undefined}
      >
        {above}
        <div className="fold">
          <button type="button" className="fold-head" aria-expanded={open} onClick={() => setOpen(!open)}>
            <span className="fold-kind">{tools.length} steps</span>{" "}
            <span className="fold-summary muted clip">{describeRun(tools)}</span>{" "}
            <DiffStat tool={{ added: sum("added"), removed: sum("removed") }} />{" "}
            {failed > 0 && <span className="tool-status tool-failed">{failed} failed</span>}
            <Icon name="chevron" size={14} />
          </button>
        </div>
      </div>
      {open && members.map(({ id }, index) => <ItemRow key={id} items={items} index={first + index} joinsAbove />)}
    </div>
  );
}
