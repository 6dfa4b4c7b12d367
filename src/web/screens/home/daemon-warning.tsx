import type { ReactNode } from "react";
import type { Api } from "../../../client/api.ts";
import type { DaemonInfo } from "../../../protocol/machine.ts";
import { useLoad } from "../../connection/hooks.ts";
import { Callout } from "../../ui/callout.tsx";

function loadDaemon(api: Api): Promise<DaemonInfo> {
  return api.daemon();
}

/** Says what damage the daemon found when it started. */
export function DaemonWarning(): ReactNode {
  return <Callout tone="warning">{useLoad(loadDaemon).value?.warning}</Callout>;
}
