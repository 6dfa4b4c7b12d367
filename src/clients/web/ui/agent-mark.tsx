import "./agent-mark.css";
import type { ReactNode } from "react";
import { useAdapter } from "../connection/adapters.ts";

/** Pass `decorative` where the agent's name stands beside it. */
export function AgentMark({ adapter: id, decorative }: { adapter: string; decorative?: boolean }): ReactNode {
  const adapter = useAdapter(id);
  const name = adapter?.displayName ?? id;
  return (
    <span
      className="agent-mark"
      style={{ color: adapter?.look.color }}
      role="img"
      aria-label={name}
      aria-hidden={decorative}
      title={name}
    >
      <span>{adapter?.look.mark}</span>
    </span>
  );
}
