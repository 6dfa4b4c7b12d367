import fs from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Env } from "../../platform/home.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { AccountSupport } from "../facets.ts";
import { accountIn, isShared } from "../shared/account.ts";
import { linkEntries } from "../shared/sharing.ts";
import { type Config, providerOf, readConfig } from "./config.ts";
import { codexHome, configPath } from "./paths.ts";

const LINKED = /^(.+\.md|(.+\.)?config\.toml|hooks\.json|rules|skills|prompts|agents|plugins)$/;
const OPENAI_KEYS = ["CODEX_API_KEY", "OPENAI_API_KEY"];
const OWN_PROVIDER = "codetap-key";

export const codexAccounts: AccountSupport = {
  homeVariable: "CODEX_HOME",
  overriding: /^CODEX_SQLITE_HOME$/,
  login: { args: ["login"] },
  share: (usual, own) => linkEntries(codexHome(usual), codexHome(own), LINKED),
};

/** The provider that uses a named account's key or sign-in. The shared config may name one that uses neither. */
export function providerFor(config: Config, env: Env): { id: string; key?: string } {
  const configured = providerOf(config);
  const providers = config.model_providers ?? {};
  const keyOf = (id: string): string | undefined => providers[id]?.env_key;
  const own = accountIn(env)?.own;
  if (!own) return { id: configured, key: keyOf(configured) };
  const keyed = [configured, ...Object.keys(providers)].find((id) => own.includes(keyOf(id) ?? ""));
  if (keyed) return { id: keyed, key: keyOf(keyed) };
  // Codex's own provider takes a key only from its sign-in.
  const key = OPENAI_KEYS.find((name) => own.includes(name));
  if (key) return { id: OWN_PROVIDER, key };
  const fits = !isShared(configPath(env), env) || (providers[configured]?.requires_openai_auth && !keyOf(configured));
  return fits ? { id: configured, key: keyOf(configured) } : { id: "openai" };
}

export async function accountArgs(env: Env): Promise<string[]> {
  const account = accountIn(env);
  if (!account) return [];
  const { config } = await readConfig(env);
  const { id, key } = providerFor(config, env);
  if (id === OWN_PROVIDER && account.own.includes("OPENAI_BASE_URL"))
    throw new CodeTapError(
      "bad_config",
      `Codex would send the key of the account "${account.name}" to OpenAI, and not to its OPENAI_BASE_URL. Add a provider with that base_url to ${configPath(env)}, and give the account the variable that its env_key names.`,
    );
  const url = config.openai_base_url ? `, base_url=${JSON.stringify(config.openai_base_url)}` : "";
  return [
    ...(id === OWN_PROVIDER ? [`model_providers.${id}={name="OpenAI", env_key="${key}"${url}}`] : []),
    `model_provider=${JSON.stringify(id)}`,
    // The model reads what its commands print, so the account's variables are emptied for them. A list of names to
    // exclude would replace the user's list.
    ...account.own.map((name) => `shell_environment_policy.set.${name}=""`),
  ].flatMap((setting) => ["-c", setting]);
}

/**
 * Codex keeps its trust in a hook under the path of the hook's file. An account reaches the user's hooks through a
 * link, so their trust is repeated for that path.
 */
export async function sharedHookStates(env: Env): Promise<string[]> {
  const links = ["hooks.json", "config.toml"].filter((name) => {
    const path = join(codexHome(env), name);
    return isShared(path, env) && fs.existsSync(path);
  });
  const states = (links.length > 0 && (await readConfig(env)).config.hooks?.state) || {};
  return links.flatMap((name) => {
    const home = fs.realpathSync(codexHome(env));
    const usualHome = fs.realpathSync(resolve(home, dirname(fs.readlinkSync(join(home, name)))));
    const [from, to] = [`${join(usualHome, name)}:`, `${join(home, name)}:`];
    return Object.entries(states).flatMap(([key, state = {}]) => {
      const own = to + key.slice(from.length);
      const fields = Object.entries(state).flatMap(([field, value]) =>
        value === undefined ? [] : `${field}=${JSON.stringify(value)}`,
      );
      return key.startsWith(from) && !(own in states) ? `${JSON.stringify(own)}={${fields.join(",")}}` : [];
    });
  });
}
