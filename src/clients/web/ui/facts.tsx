import "./facts.css";
import type { ReactNode } from "react";

/** Names with their values. One without a value is left out. */
export function Facts({ facts }: { facts: Record<string, string | null | undefined> }): ReactNode {
  return (
    <dl className="rows facts">
      {Object.entries(facts).map(
        ([name, value]) =>
          value && (
            <div key={name} className="row">
              <dt>{name}</dt>
              <dd className="verbatim">{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
