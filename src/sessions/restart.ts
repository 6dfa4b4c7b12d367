import type { Settings } from "../protocol/session.ts";
import { oneLine } from "../protocol/text.ts";
import type { SessionRecord } from "../store/sessions.ts";
import type { Env } from "../system/home.ts";
import { environmentOf } from "../system/processes.ts";
import type { FoundAgent } from "./agents.ts";
import type { Core } from "./core.ts";
import { findAgentAgain } from "./find-agent.ts";
import type { Lifecycle } from "./lifecycle.ts";
import type { LiveSession } from "./live-session.ts";
import { withoutEmpty } from "./modes.ts";

const COMMAND_LENGTH = 80;

/** What restarting an agent would cost now, as sentences for the user. */
export async function restartWarnings({ driver, running }: LiveSession): Promise<string[]> {
  await running.terminal?.look().catch(() => undefined);
  const { commands = [], wakeUps = [], hasDraft } = (await driver.unfinished?.()) ?? {};
  const quoted = (text: string): string => `\`${oneLine(text, COMMAND_LENGTH).replaceAll("`", "'")}\``;
  const costs = [
    ...commands.map((command) => `The restart ends the background command ${quoted(command)}.`),
    ...wakeUps.map((prompt) => `The restart may drop the scheduled prompt ${quoted(prompt)}.`),
    ...(hasDraft ? ["The restart drops the draft at the terminal."] : []),
  ];
  return [...new Set(costs)];
}

/**
 * Finds all that a new process needs while the old one still runs, and gives the function that starts it: on the same
 * conversation, with the same settings and environment. Call that in the session's turn.
 */
export async function prepareRelaunch(
  core: Core,
  lifecycle: Lifecycle,
  record: SessionRecord,
): Promise<() => Promise<void>> {
  const live = lifecycle.get(record.id);
  const { found, env } = await findAgentAgain(core, record, { before: environmentBefore(live), isLive: !!live });
  return async () => {
    await launchAsBefore(lifecycle, record, found, env, record.conversationId ?? undefined);
  };
}

/** With the model, effort and mode that the agent last had, also those that were chosen at the desk. */
export async function launchAsBefore(
  lifecycle: Lifecycle,
  record: SessionRecord,
  found: FoundAgent,
  env: Env,
  resume: string | undefined,
): Promise<string | undefined> {
  const { capabilities, remembersSettings } = found.adapter;
  const now = { ...record.chosen, ...record.current };
  if (!remembersSettings && now.model === record.chosenModelShown) now.model = record.chosen.model ?? now.model;
  if (!capabilities.modes.includes(now.permissionMode ?? "")) now.permissionMode = undefined;
  // What the user never chose is asked for this once, and does not become a choice.
  const chosen: Settings = withoutEmpty({
    model: record.chosen.model && now.model,
    effort: record.chosen.effort && now.effort,
    permissionMode: record.chosen.permissionMode && now.permissionMode,
  });
  record.chosen = remembersSettings ? chosen : withoutEmpty(now);
  try {
    return await lifecycle.launch(record, found, env, resume);
  } finally {
    record.chosen = chosen;
    lifecycle.get(record.id)?.changed();
  }
}

/** An environment is never stored, so only the process itself knows the one that an earlier daemon gave it. */
export function environmentBefore(live: LiveSession | undefined): Env | undefined {
  return live?.running.inherited ? environmentOf(live.running.pid) : live?.running.launch.env;
}
