import "./criteria.css";
import type { ReactNode } from "react";
import type { CheckedCriterion } from "../../../protocol/check.ts";
import { describeResult } from "../../../protocol/spec-text.ts";
import { revealControls } from "../../../protocol/text.ts";
import { showEnd } from "../lib/scroll.ts";
import { Code } from "./code.tsx";
import { Glyph } from "./icon.tsx";
import { Spinner } from "./placeholder.tsx";
import { Sentence } from "./sentence.tsx";

const MARKS = {
  passed: "m5 12 5 5 9-10",
  failed: "M6 6l12 12M18 6 6 18",
  open: "M12 6a6 6 0 1 0 0 12 6 6 0 0 0 0-12",
};

/** Each criterion with its whole command and its result. While `running`, the first command with no result is under way. */
export function CriteriaList({
  criteria,
  running,
}: {
  criteria: readonly CheckedCriterion[];
  running?: boolean;
}): ReactNode {
  const current = running ? criteria.find(({ command, result }) => command && !result) : undefined;
  return (
    <ul className="rows criteria" aria-label="Criteria">
      {criteria.map((criterion, index) => (
        <Row key={index} criterion={criterion} running={criterion === current} />
      ))}
    </ul>
  );
}

function Row({
  criterion: { text, command, result },
  running,
}: {
  criterion: CheckedCriterion;
  running: boolean;
}): ReactNode {
  const mark = !result || result.outcome === "cancelled" ? "open" : result.outcome === "passed" ? "passed" : "failed";
  const verdict = result ? describeResult(result) : running ? "Running…" : command ? undefined : "For you to judge";
  return (
    <li className={`criterion criterion-${mark}`}>
      <span className="criterion-mark">{running ? <Spinner /> : <Glyph path={MARKS[mark]} size={18} />}</span>
      <div className="criterion-body">
        {text !== command && (
          <p className="verbatim">
            <Sentence text={revealControls(text)} />
          </p>
        )}
        {command && <Code text={revealControls(command)} />}
        {result?.output.trim() ? (
          <details open={mark === "failed"}>
            <summary className="criterion-verdict">{verdict}</summary>
            <pre ref={showEnd} className="code verbatim criterion-output" tabIndex={0}>
              {result.output.trimEnd()}
            </pre>
          </details>
        ) : (
          verdict && <p className="criterion-verdict">{verdict}</p>
        )}
      </div>
    </li>
  );
}
