import { useState } from "react";
import type { ReactNode } from "react";
import type { Api } from "../../../client/api.ts";
import type { DaemonInfo } from "../../../protocol/machine.ts";
import { useLoad } from "../../connection/hooks.ts";
import { storageSlot } from "../../lib/storage.ts";
import { Callout } from "../../ui/callout.tsx";

const seenSlot = storageSlot("seen-warning");

function loadDaemon(api: Api): Promise<DaemonInfo> {
  return api.daemon();
}

/** Says what damage the daemon found when it started, until the user has read it. */
export function DaemonWarning(): ReactNode {
  const warning = useLoad(loadDaemon).value?.warning;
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
