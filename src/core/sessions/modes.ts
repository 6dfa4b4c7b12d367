import type { Adapter } from "../../agents/adapter.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { type Settings, SHARED_MODES } from "../../protocol/session.ts";

export function hasMode({ capabilities, settings }: Adapter, mode: string): boolean {
  return capabilities.modes.includes(mode) || (settings?.hasUnknownModes === true && !SHARED_MODES.includes(mode));
}

/** Gives the mode its shared name and the model the agent's own name, and drops empty fields. */
export function normalSettings(adapter: Adapter, { model, effort, permissionMode: given }: Settings): Settings {
  const { modes } = adapter.capabilities;
  const { modeAliases = {}, modelAliases = {} } = adapter.settings ?? {};
  const permissionMode = given && Object.hasOwn(modeAliases, given) ? modeAliases[given] : given;
  if (permissionMode && !hasMode(adapter, permissionMode)) {
    const fix = adapter.settings?.hasUnknownModes
      ? "CodeTap does not know what its modes allow. Leave it out, or name one of those that a session of it lists"
      : modes.length > 0
        ? `Choose one of: ${modes.join(", ")}`
        : "Leave it out";
    throw new CodeTapError("bad_request", `${adapter.displayName} has no mode "${given}". ${fix}.`);
  }
  const own = model && Object.hasOwn(modelAliases, model) ? modelAliases[model] : model;
  return withoutEmpty({ model: own ?? undefined, effort, permissionMode });
}

/** An effort stays on record for an agent that has none, but is not passed on. */
export function settingsFor(adapter: Adapter, settings: Settings): Settings {
  return withoutEmpty({ ...settings, effort: adapter.capabilities.effort ? settings.effort : undefined });
}

/**
 * The mode for a session that an agent starts: what it asks for, or its own, and never more than its own. An agent whose
 * mode is not known, or that has no modes, counts as in `ask`. But a child that may never ask has only the modes that it lists.
 */
export function modeForChild(
  child: Adapter,
  parent: { modes: string[]; mode?: string },
  wanted?: string,
): string | undefined {
  const rank = parent.modes.indexOf(parent.mode ?? "");
  const own = rank < 0 ? "ask" : parent.modes.slice(0, rank + 1).findLast((mode) => SHARED_MODES.includes(mode));
  const permitted = SHARED_MODES.slice(0, SHARED_MODES.indexOf(own ?? "") + 1);
  const { modes } = child.capabilities;
  if (modes.length === 0 && !child.caution && permitted.includes("ask")) return undefined;
  const allowed = permitted.filter((mode) => modes.includes(mode));
  const mode = wanted ?? allowed.at(-1);
  if (mode && allowed.includes(mode)) return mode;
  const fix =
    allowed.length > 0
      ? `Use one of: ${allowed.join(", ")}.`
      : (child.caution ?? `${child.displayName} has none so low.`);
  throw new CodeTapError("forbidden", `An agent cannot start a session in a mode above its own. ${fix}`);
}

export function staysReadOnly(): CodeTapError {
  return new CodeTapError(
    "forbidden",
    "A review is read-only, and takes no other mode, tools or arguments. Send its findings back, or start a session.",
  );
}

export function withoutEmpty<T extends object>(value: T): T {
  return Object.fromEntries(Object.entries(value).filter(([, field]) => field !== undefined)) as T;
}
