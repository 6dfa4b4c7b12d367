import { homedir } from "node:os";
import { ADAPTERS } from "../../agents/registry.ts";
import { mergePaths, NETWORK_VARIABLES, outsideItsProject } from "../../core/environment/passed-on.ts";
import type { Env } from "../../platform/home.ts";
import { readProfile } from "../../platform/login-shell.ts";

/** The daemon reads these itself, so it cannot wait for a login shell to give them. */
const FOR_THE_DAEMON = /^(SHELL|LANG|LC_ALL|ZDOTDIR|XDG_CONFIG_HOME|TMPDIR|CODETAP_PORT|NODE_EXTRA_CA_CERTS)$/;
const PASSWORD = "CODETAP_PASSWORD";

export interface ServiceEnv {
  env: Env;
  /** The names in it whose values may be secret. */
  secrets: string[];
}

/**
 * What a service needs of the installing shell's environment. Each launch asks a fresh login shell, so what that gives
 * is left out: such a key is never copied, and a change of it counts at once. What an earlier install `stored`
 * stays, unless a shell has another value or an empty one.
 */
export async function serviceEnv(shell: Env, stored: Env): Promise<ServiceEnv> {
  const caller = outsideItsProject(shell);
  const { env: login } = await readProfile(caller, homedir());
  const all = { ...stored, ...login, ...caller };
  const ofAgents = ADAPTERS.flatMap(({ variables }) => variables ?? []);
  const settings = await Promise.all(ofAgents.map(async (variables) => variables.settings(all)));
  const isPlain = (name: string): boolean =>
    FOR_THE_DAEMON.test(name) || ofAgents.some(({ home }) => home.includes(name));
  const isOnlyHere = (name: string): boolean =>
    login[name] !== all[name] &&
    [NETWORK_VARIABLES, ...settings].some((pattern) => pattern.test(name)) &&
    !ofAgents.some(({ markers }) => markers.test(name));
  const names = Object.keys(all).filter((name) => /^[A-Za-z_]\w*$/.test(name) && (all[name] || login[name]));
  const secrets = names.filter((name) => !isPlain(name) && (name === PASSWORD || isOnlyHere(name))).toSorted();
  const kept = Object.entries(all).filter(([name, value]) => (value && isPlain(name)) || secrets.includes(name));
  return { env: { ...Object.fromEntries(kept), PATH: mergePaths(caller.PATH, login.PATH) }, secrets };
}
