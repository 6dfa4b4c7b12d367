import type { Choices, Settings } from "../../../protocol/session.ts";
import type { Api } from "../../api/api.ts";

const COMMAND = /^\/(model|mode|effort)(?:\s+(?:set\s+)?([^\s-]\S*))?$/;

export interface SettingCommand {
  name: string;
  key: keyof Settings;
  /** Missing if it only asks what there is. */
  value: string | undefined;
}

/** CodeTap runs these itself. An agent's own `/model` may change the user's default for good. */
export function settingCommand(text: string): SettingCommand | undefined {
  const [, name, value] = COMMAND.exec(text.trim()) ?? [];
  return name ? { name, key: name === "model" || name === "effort" ? name : "permissionMode", value } : undefined;
}

/** Gives the line to print. */
export async function runSetting(api: Api, sessionId: string, { name, key, value }: SettingCommand): Promise<string> {
  const session = await (value ? api.configure(sessionId, { [key]: value }) : api.session(sessionId));
  const now = `The ${name} is ${session[key] ?? "the agent's own"}.`;
  const names = value ? [] : namesOf(await api.choices(sessionId), key, session.model);
  return names.length > 0 ? `${now} To change it: /${name} ${names.join(" | ")}` : now;
}

function namesOf({ models, modes }: Choices, key: keyof Settings, model: string | null): string[] {
  if (key === "permissionMode") return modes;
  return key === "model" ? models.map(({ id }) => id) : (models.find(({ id }) => id === model)?.efforts ?? []);
}
