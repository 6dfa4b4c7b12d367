import type { Adapter } from "../adapters/adapter.ts";
import { CodeTapError } from "../protocol/errors.ts";
import type { Settings } from "../protocol/session.ts";

/** The modes that every agent has, least rights first. */
const SHARED_MODES = ["plan", "ask", "edit", "yolo"];

/** With the mode under its shared name, the model under the agent's, and with no empty fields. */
export function normalSettings(adapter: Adapter, { model, effort, permissionMode: given }: Settings): Settings {
  const { modes } = adapter.capabilities;
  const permissionMode = given && Object.hasOwn(adapter.modeAliases, given) ? adapter.modeAliases[given] : given;
  if (permissionMode && !modes.includes(permissionMode)) {
    throw new CodeTapError(
      "bad_request",
      `${adapter.displayName} has no mode "${given}". Choose one of: ${modes.join(", ")}.`,
    );
  }
  const own = model && Object.hasOwn(adapter.modelAliases, model) ? adapter.modelAliases[model] : model;
  return withoutEmpty({ model: own ?? undefined, effort, permissionMode });
}

/** An effort stays on record for an agent that has none, but is not passed on. */
export function settingsFor(adapter: Adapter, settings: Settings): Settings {
  return withoutEmpty({ ...settings, effort: adapter.capabilities.effort ? settings.effort : undefined });
}

/** The mode for a session that an agent starts: what it asks for, or its own, and never more than its own. */
export function modeForChild(parent: Adapter | undefined, parentMode?: string, wanted?: string): string {
  const modes = parent?.capabilities.modes ?? SHARED_MODES;
  const upTo = modes.slice(0, modes.indexOf(parentMode && modes.includes(parentMode) ? parentMode : "ask") + 1);
  const allowed = SHARED_MODES.filter((mode) => upTo.includes(mode));
  const mode = wanted ?? allowed.at(-1) ?? "plan";
  if (allowed.includes(mode)) return mode;
  throw new CodeTapError(
    "forbidden",
    `An agent cannot start a session in a mode above its own. Use one of: ${allowed.join(", ")}.`,
  );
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
