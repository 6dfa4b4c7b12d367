import fs from "node:fs";
import { join } from "node:path";
import { poll } from "../../platform/async.ts";
import { errnoOf, isFolder, parseJson, readText, removeIfEmpty } from "../../platform/files.ts";
import type { Env } from "../../platform/home.ts";
import { isRecord } from "../conversation/lenient.ts";
import type { AccountSupport } from "../facets.ts";
import { accountIn, isShared } from "../shared/account.ts";
import { followSettings, linkEntries, serversWithoutSecrets } from "../shared/sharing.ts";
import { claudeHome, settingsPath, statePath } from "./paths.ts";
import { CHOOSES_ACCOUNT } from "./variables.ts";

const LINKED = /^(.+\.md|(settings|keybindings)\.json|rules|skills|commands|agents|output-styles|themes)$/;
/** The answers in Claude's state that the user should not have to give again. */
const ANSWERS = ["hasCompletedOnboarding", "lastOnboardingVersion", "hasSeenAutoDefaultNudge", "theme", "editorMode"];
const OF_PROJECT = ["hasTrustDialogAccepted", "hasClaudeMdExternalIncludesApproved"];
const LOCK_MS = 1000;

export const claudeAccounts: AccountSupport = {
  homeVariable: "CLAUDE_CONFIG_DIR",
  overriding: CHOOSES_ACCOUNT,
  login: { args: ["auth", "login"] },

  variables(home, usual) {
    const plugins = usual.CLAUDE_CODE_PLUGIN_CACHE_DIR || join(claudeHome(usual), "plugins");
    return {
      // A Console sign-in can be a profile in there, which all homes would share.
      ANTHROPIC_CONFIG_DIR: join(home, "anthropic"),
      ...(isFolder(plugins) && { CLAUDE_CODE_PLUGIN_CACHE_DIR: plugins }),
    };
  },

  async share(usual, own) {
    linkEntries(claudeHome(usual), claudeHome(own), LINKED);
    const read = parseJson(readText(statePath(usual)));
    const state = isRecord(read) ? read : {};
    const projects = Object.entries(isRecord(state.projects) ? state.projects : {});
    const key = own.ANTHROPIC_API_KEY;
    await underLock(statePath(own), () =>
      followSettings(statePath(own), {
        ...given(state, ANSWERS),
        projects: Object.fromEntries(projects.map(([folder, project]) => [folder, given(project, OF_PROJECT)])),
        mcpServers: serversWithoutSecrets(state.mcpServers),
        // Claude would ask whether to use the account's key, with No as its default. This is how it notes a Yes.
        customApiKeyResponses: key && { approved: [key.trim().slice(-20)] },
      }),
    );
  },
};

/**
 * A key in the `env` of a settings file beats both the environment and the sign-in, and only a later layer of settings
 * can undo it. This gives that layer. `others` are the settings of the project and the command line. The account's own
 * settings file still counts.
 */
export function accountSettings(env: Env, others: () => unknown[]): { env: Env; apiKeyHelper?: string } | undefined {
  if (!accountIn(env)) return undefined;
  const ofUser = parseJson(readText(settingsPath(env)));
  const [foreign, own] = isShared(settingsPath(env), env) ? [[ofUser, ...others()], undefined] : [others(), ofUser];
  const names = foreign.flatMap(variablesIn).filter((name) => !variablesIn(own).includes(name));
  const hasHelper = (settings: unknown): boolean => isRecord(settings) && Boolean(settings.apiKeyHelper);
  return {
    env: Object.fromEntries(names.map((name) => [name, env[name] ?? ""])),
    ...(foreign.some(hasHelper) && !hasHelper(own) && { apiKeyHelper: "" }),
  };
}

function variablesIn(settings: unknown): string[] {
  const names = isRecord(settings) && isRecord(settings.env) ? Object.keys(settings.env) : [];
  return names.filter((name) => CHOOSES_ACCOUNT.test(name));
}

function given(state: unknown, keys: string[]): Record<string, unknown> {
  return Object.fromEntries(keys.flatMap((key) => (isRecord(state) && state[key] ? [[key, state[key]]] : [])));
}

/** Every running Claude of the account writes that file, under this lock. One that was killed leaves it behind. */
async function underLock(path: string, work: () => void): Promise<void> {
  const lock = `${path}.lock`;
  const take = (): boolean => {
    try {
      fs.mkdirSync(lock);
      return true;
    } catch (error) {
      if (errnoOf(error) === "EEXIST") return false;
      throw error;
    }
  };
  const isHeld = await poll(take, LOCK_MS);
  try {
    work();
  } finally {
    if (isHeld) removeIfEmpty(lock);
  }
}
