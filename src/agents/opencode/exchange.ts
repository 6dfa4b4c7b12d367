// What the driver and the two plugins tell each other. It goes through files in the launch's folder, each of which holds
// a whole state, so any of the three can start again at any time. The plugins run inside OpenCode and bundle this file.
import fs from "node:fs";
import { join } from "node:path";

export const MODES = ["plan", "ask", "edit", "yolo"];
export const PLAN_AGENT = "plan";

/** What the next prompt goes with. OpenCode's `agent` is a role, such as `build` or `plan`. */
export interface Choice {
  agent?: string;
  /** As `provider/model`. */
  model?: string;
  variant?: string;
}

export interface ModelId {
  providerID: string;
  modelID: string;
}

/** Splits `provider/model`. The model's own name may have more slashes. */
export function splitModel(name: string): ModelId {
  const [providerID = "", ...rest] = name.split("/");
  return { providerID, modelID: rest.join("/") };
}

interface Files {
  /** Where the server listens. */
  server: { port: number; password: string };
  /** The server has loaded our plugin. */
  loaded: true;
  /** The newest fault that no reply holds. Only an event tells of it, which a daemon that is down would miss. */
  fault: { sessionId: string; text: string; at: number } | null;
  /** Which requests are allowed without asking, outside plan mode. */
  mode: string;
  /** What the UI must take, once for each `serial`. */
  wanted: Choice & { serial: number };
  /** What the UI shows. It has no `choice` if its insides are not as the plugin knows them. */
  desk: { serial: number; sessionId?: string; isAtHome: boolean; hasDraft: boolean; choice?: Choice };
}

export type Wanted = Files["wanted"];
export type DeskState = Files["desk"];

/** Where a named account's own keys can stand. */
export interface AccountSources {
  variables: string[];
  files: string[];
}

export interface ServerOptions {
  folder: string;
  hookScript: string;
  /** The variables that the model's commands get in place of the server's own. Null is one that they do not get. */
  shellEnv: Record<string, string | null>;
  mcp: { name: string; command: string[]; timeout: number; unasked: string[] };
  uploads?: string;
  /** Missing for the default account. */
  account?: AccountSources;
  isReadOnly: boolean;
  /** A mode was chosen, which wins over a config that allows a whole tool. */
  hasMode: boolean;
}

export function exchangePath(folder: string, name: keyof Files): string {
  return join(folder, `opencode-${name}.json`);
}

export function readExchange<Name extends keyof Files>(folder: string, name: Name): Files[Name] | undefined {
  try {
    return JSON.parse(fs.readFileSync(exchangePath(folder, name), "utf8")) as Files[Name];
  } catch {
    return undefined;
  }
}

export function writeExchange<Name extends keyof Files>(folder: string, name: Name, value: Files[Name]): void {
  const path = exchangePath(folder, name);
  fs.writeFileSync(`${path}.new`, JSON.stringify(value), { mode: 0o600 });
  fs.renameSync(`${path}.new`, path);
}

/** These can make OpenCode or git run a program. */
const SETTINGS_FILE = /(^|\/)(\.opencode\/|\.git(\/|$)|(opencode|tui)\.jsonc?$)/i;

/** Whether the mode answers a request for permission in the user's place. */
export function isAllowedByMode(folder: string, request: { permission: string; patterns: string[] }): boolean {
  const mode = readExchange(folder, "desk")?.choice?.agent === PLAN_AGENT ? "plan" : readExchange(folder, "mode");
  const isPlainEdit = request.permission === "edit" && !request.patterns.some((path) => SETTINGS_FILE.test(path));
  return mode === "yolo" || (mode === "edit" && isPlainEdit);
}
