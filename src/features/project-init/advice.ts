import type { Caller, CoreApi } from "../../core/api.ts";
import { warningFor, waysOf } from "./ways.ts";

/** The MCP clients that are no session of ours, and have been warned. */
const warned = new Set<string>();

/** Tells the calling agent how to carry a spec out. Only a session's first advice has the warning. */
export function adviceFor(core: CoreApi, caller: Caller): string {
  const agent = caller.adapter === undefined ? undefined : core.agents.adapter(caller.adapter);
  const warning = warningFor(agent);
  const steps = waysOf(agent).map((step) => `- ${step}`);
  return [...(warning && takeWarning(core, caller) ? [warning] : []), "Once a spec is approved:", ...steps].join("\n");
}

/** Whether to warn this caller. For a session that is stored, so that it holds through restarts and resumes. */
function takeWarning(core: CoreApi, { sessionId = "", bridge }: Caller): boolean {
  const record = core.lifecycle.get(sessionId)?.record;
  if (!record) return !warned.has(bridge?.id ?? sessionId) && Boolean(warned.add(bridge?.id ?? sessionId));
  if (record.warned) return false;
  record.warned = true;
  core.records.table.save(record);
  return true;
}
