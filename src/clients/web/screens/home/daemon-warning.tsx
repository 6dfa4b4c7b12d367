import type { ReactNode } from "react";
import { useDaemon } from "../../connection/queries.ts";
import { useStored } from "../../lib/stored.ts";
import { Callout } from "../../ui/callout.tsx";

/** Says what damage the daemon found when it started, until the user has read it. */
export function DaemonWarning(): ReactNode {
  const warning = useDaemon()?.warning;
  const [seen, setSeen] = useStored("seen-warning");
  if (!warning || warning === seen) return null;

  return (
    <>
      <Callout tone="warning">{warning}</Callout>
      <button type="button" className="button quiet" onClick={() => setSeen(warning)}>
        Got it
      </button>
    </>
  );
}
