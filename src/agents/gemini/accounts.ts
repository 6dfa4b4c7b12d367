import fs from "node:fs";
import { dirname, join } from "node:path";
import type { Env } from "../../platform/home.ts";
import { readJsonc } from "../../platform/jsonc.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Launch } from "../adapter.ts";
import { isRecord } from "../conversation/lenient.ts";
import type { AccountSupport } from "../facets.ts";
import { accountIn } from "../shared/account.ts";
import { followSettings, linkEntries, serversWithoutSecrets } from "../shared/sharing.ts";
import { envFilesAbove, KEY, namesIn } from "./env-files.ts";
import { geminiHome, settingsPath } from "./paths.ts";
import { authType } from "./sign-in.ts";
import { providerVariables } from "./variables.ts";

const LINKED = /^(.+\.md|keybindings\.json|commands|skills|agents|policies|extensions)$/;

export const geminiAccounts: AccountSupport = {
  homeVariable: "GEMINI_CLI_HOME",
  overriding: /^GEMINI_CLI_USE_COMPUTE_ADC$/,
  login: { args: ["--skip-trust"], hint: "Sign in, with /auth if it does not ask, and then leave with /quit." },

  variables: (_home, usual) => ({
    // The system's keychain has one entry for all homes.
    GEMINI_FORCE_FILE_STORAGE: "true",
    GEMINI_CLI_TRUSTED_FOLDERS_PATH:
      usual.GEMINI_CLI_TRUSTED_FOLDERS_PATH || join(geminiHome(usual), "trustedFolders.json"),
  }),

  share(usual, own) {
    // The folder must exist so that it can be linked. Otherwise our extension would make one in the account, which
    // would never get the user's.
    fs.mkdirSync(join(geminiHome(usual), "extensions"), { recursive: true });
    linkEntries(geminiHome(usual), geminiHome(own), LINKED);
    linkEntries(dirname(geminiHome(usual)), dirname(geminiHome(own)), /^\.agents$/);
    // A sign-in writes its kind into the settings, which through a link would change the default account's.
    const read = readJsonc(settingsPath(usual));
    const { security, mcpServers, advanced, ...settings } = isRecord(read) ? read : {};
    const { excludedEnvVars = ["DEBUG", "DEBUG_MODE"], ...otherAdvanced } = isRecord(advanced) ? advanced : {};
    const selectedType = own.GOOGLE_GENAI_USE_VERTEXAI === "true" ? "vertex-ai" : own[KEY] && "gemini-api-key";
    followSettings(settingsPath(own), {
      ...settings,
      advanced: { ...otherAdvanced, excludedEnvVars: [excludedEnvVars, KEY].flat() },
      mcpServers: serversWithoutSecrets(mcpServers),
      security: { ...(isRecord(security) && security), auth: { selectedType } },
    });
  },
};

/** A variable that is set, even to nothing, is not taken from a `.env` file. */
export async function accountEnv(launch: Launch): Promise<Env> {
  const { cwd, env } = launch;
  const account = accountIn(env);
  if (!account) return {};
  const pattern = await providerVariables(env);
  const found = envFilesAbove(cwd).flatMap((path) =>
    namesIn(path).flatMap((name) => (pattern.test(name) && !env[name] ? { path, name } : [])),
  );
  // The key cannot just be emptied, since Gemini would then not look for the one that it has stored.
  const rivals = authType(env) === "gemini-api-key" ? found.filter(({ name }) => name === KEY) : [];
  // Our settings exclude the key, which Gemini heeds only for a project's plain `.env`.
  const unavoidable = rivals.find(({ path }) => !account.shares || path.includes(".gemini"));
  if (unavoidable)
    throw new CodeTapError(
      "bad_config",
      `Gemini CLI would use the key in ${unavoidable.path}, and not that of the account "${account.name}". Move that key to your shell's profile, or remove the account and add it again with \`--env ${KEY}\`.`,
    );
  const emptied = found.filter((one) => !rivals.includes(one)).map(({ name }) => name);
  return Object.fromEntries(emptied.map((name) => [name, ""]));
}
