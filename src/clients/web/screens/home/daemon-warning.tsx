import { useState } from "react";
import type { ReactNode } from "react";
import { useDaemon } from "../../connection/queries.ts";
import { storageSlot } from "../../lib/storage.ts";
import { Callout } from "../../ui/callout.tsx";

const seenSlot = storageSlot("seen-warning");

/** Says what damage the daemon found when it started, until the user has read it. */
export function DaemonWarning(): ReactNode {
  const warning = useDaemon()?.warning;
  const [seen, setSeen] = useState(() => seenSlot.read());
  if (!warning || warning === seen) return null;

  const dismiss = (): void => {
    seenSlot.write(warning);
    setSeen(warning);
  };

  return (
    <>
      <Callout tone="warning">{warning}</Callout>
      <button type="button" className="button quiet" onClick={dismiss}>
        Got it
      </button>
    </>
  );
}
