import type { ReactNode } from "react";
import { formatBytes } from "../../../../../protocol/text.ts";
import type { TrimListing } from "../../../../../protocol/trim.ts";
import { formatTokens } from "../../../lib/format.ts";
import { toggled } from "../../../lib/lists.ts";

/** `all` includes the calls that are too small to be listed. */
export interface Chosen {
  all: boolean;
  items: string[];
}

export const NO_CALLS: Chosen = { all: false, items: [] };

interface Props {
  listing: TrimListing;
  chosen: Chosen;
  disabled: boolean;
  onChange: (chosen: Chosen) => void;
}

export function CallList({ listing: { calls, total }, chosen, disabled, onChange }: Props): ReactNode {
  const ids = chosen.all ? calls.map(({ id }) => id) : chosen.items;
  const toggle = (id: string): void => onChange({ all: false, items: toggled(ids, id) });
  return (
    <fieldset className="choices" disabled={disabled}>
      <legend className="section-title">Heaviest tool calls</legend>
      <div className="rows">
        {total.calls > 1 && (
          <Row
            label={`All ${total.calls} calls`}
            detail={weight(total)}
            checked={chosen.all}
            onToggle={() => onChange({ all: !chosen.all, items: [] })}
          />
        )}
        {calls.map((call) => (
          <Row
            key={call.id}
            label={call.summary}
            detail={`${weight(call)} · ${call.name}`}
            checked={ids.includes(call.id)}
            onToggle={() => toggle(call.id)}
          />
        ))}
      </div>
    </fieldset>
  );
}

/** Undefined while nothing is chosen. */
export function savingOf({ calls, total }: TrimListing, { all, items }: Chosen): string | undefined {
  const bytes = all ? total.bytes : calls.reduce((sum, call) => sum + (items.includes(call.id) ? call.bytes : 0), 0);
  return bytes > 0 ? formatBytes(bytes) : undefined;
}

function Row(props: { label: string; detail: string; checked: boolean; onToggle: () => void }): ReactNode {
  return (
    <label className="row choice">
      <span className="row-text">
        <span className="choice-label trim-summary">{props.label}</span>
        <span className="row-detail clip">{props.detail}</span>
      </span>
      <input type="checkbox" checked={props.checked} onChange={props.onToggle} />
    </label>
  );
}

function weight({ bytes, tokens }: { bytes: number; tokens: number }): string {
  return `${formatBytes(bytes)} · ~${formatTokens(tokens)} tokens`;
}
