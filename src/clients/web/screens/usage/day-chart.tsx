import { useState } from "react";
import type { KeyboardEvent, PointerEvent, ReactNode } from "react";
import type { AdapterInfo } from "../../../../protocol/machine.ts";
import { addDays, totalOf, usageBy } from "../../../../protocol/usage-totals.ts";
import type { UsageReport } from "../../../../protocol/usage.ts";
import { useAdapters } from "../../connection/adapters.ts";
import { formatTokens, joinFacts } from "../../lib/format.ts";
import { describeTotals, formatDate } from "./figures.ts";

const STEPS: Record<string, number> = {
  ArrowLeft: -1,
  ArrowDown: -1,
  ArrowRight: 1,
  ArrowUp: 1,
  PageDown: -7,
  PageUp: 7,
  Home: -Infinity,
  End: Infinity,
};

/** A column for each day, stacked by agent. It is a slider, so a finger, the arrow keys or a screen reader picks a day. */
export function DayChart({ report: { days, from, to } }: { report: UsageReport }): ReactNode {
  const adapters = useAdapters().data;
  const columns = [];
  for (let date = from; date <= to; date = addDays(date, 1)) {
    const entries = days.filter((entry) => entry.date === date);
    const agents = usageBy(entries, "agent").toSorted((a, b) => a.key.localeCompare(b.key));
    columns.push({ date, total: totalOf(entries), agents });
  }
  const last = columns.length - 1;
  const [chosen, setChosen] = useState(last);
  const most = Math.max(1, ...columns.map(({ total }) => total.totalTokens));
  const day = columns[chosen];
  if (!day) return null;

  const adapterOf = (id: string): AdapterInfo | undefined => adapters?.find((adapter) => adapter.id === id);
  const headline = `${formatDate(day.date, "short")}: ${describeTotals(day.total)}`;
  const parts = joinFacts(
    ...day.agents.map(({ key, totalTokens }) => `${adapterOf(key)?.displayName ?? key} ${formatTokens(totalTokens)}`),
  );
  const choose = (index: number): void => setChosen(Math.min(Math.max(index, 0), last));
  function point({ clientX, currentTarget }: PointerEvent): void {
    const { left, width } = currentTarget.getBoundingClientRect();
    choose(Math.floor(((clientX - left) / width) * (last + 1)));
  }
  function press(event: KeyboardEvent): void {
    const step = STEPS[event.key];
    if (step === undefined) return;
    event.preventDefault();
    choose(chosen + step);
  }

  return (
    <div className="day-chart">
      <p className="day-chart-axis" aria-hidden>
        {formatTokens(most)}
      </p>
      <div
        className="day-chart-columns"
        role="slider"
        tabIndex={0}
        aria-label="Tokens by day"
        aria-valuemin={0}
        aria-valuemax={last}
        aria-valuenow={chosen}
        aria-valuetext={joinFacts(headline, parts)}
        onPointerDown={point}
        onPointerMove={point}
        onKeyDown={press}
      >
        {columns.map(({ date, agents }, index) => (
          <div key={date} data-chosen={index === chosen || undefined}>
            {agents.map(({ key, totalTokens }) => (
              <div
                key={key}
                style={{ height: `${(totalTokens / most) * 100}%`, background: adapterOf(key)?.look.color }}
              />
            ))}
          </div>
        ))}
      </div>
      <p className="day-chart-axis" aria-hidden>
        <span>{formatDate(from)}</span>
        <span>Today</span>
      </p>
      <div className="day-chart-readout" aria-hidden>
        <p className="usage-figure">{headline}</p>
        <p className="row-detail">{parts || "No replies"}</p>
      </div>
    </div>
  );
}
