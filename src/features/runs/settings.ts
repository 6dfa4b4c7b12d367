import type { Adapter } from "../../agents/adapter.ts";
import {
  type CoreApi,
  type LiveView,
  modeToKeep,
  normalSettings,
  type SessionRecord,
  settingsFor,
} from "../../core/api.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { RunBody } from "../../protocol/run.ts";
import type { Settings } from "../../protocol/session.ts";

/** What a saved session's headless turn starts with. `parentId` is the session whose agent asks, if it is not the user. */
export function settingsOf(
  { creation }: CoreApi,
  adapter: Adapter,
  record: SessionRecord,
  body: RunBody,
  parentId?: string,
): Settings {
  const before = { ...record.chosen, ...modeToKeep(adapter, record) };
  const wanted = normalSettings(adapter, body);
  if (parentId) {
    const allowed = creation.modeUnder(parentId, adapter, { ...body, ...wanted });
    // A conversation keeps a mode that is lower than its parent's.
    const kept = wanted.permissionMode ?? before.permissionMode;
    wanted.permissionMode = adapter.capabilities.modes.find((mode) => mode === kept || mode === allowed);
  }
  // An alias for the agent's default takes back an earlier choice.
  return { ...before, ...(body.model && { model: undefined }), ...wanted };
}

/** A live session keeps the tools and settings that it was started with. */
export function refuseChanges({ record, adapter }: LiveView, body: RunBody): void {
  const wanted = settingsFor(adapter, normalSettings(adapter, body));
  const differs = (key: keyof typeof wanted): boolean => {
    // What the user chose may have another name than what the agent reports, except for a mode.
    const known =
      key === "permissionMode"
        ? [record.current[key] ?? record.chosen[key]]
        : [record.current[key], record.chosen[key]];
    return wanted[key] !== undefined && !known.includes(wanted[key]);
  };
  const refused = Object.entries({
    "host tools": Boolean(body.tools?.length),
    "another mode": differs("permissionMode"),
    "another model": differs("model"),
    "another effort": differs("effort"),
    "arguments for the agent": Boolean(body.agentArgs?.length),
  }).flatMap(([what, isAsked]) => (isAsked ? [what] : []));
  if (refused.length === 0) return;
  throw new CodeTapError(
    "conflict",
    `That conversation is live, and its running agent cannot take ${refused.join(" or ")} for one turn. Leave that out, or close the session first: \`codetap close ${record.id.slice(0, 8)}\`.`,
  );
}
