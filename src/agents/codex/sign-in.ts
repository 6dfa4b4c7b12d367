import { runProgram } from "../../platform/programs.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { Launch } from "../adapter.ts";
import type { SignInState } from "../facets.ts";
import { accountIn, signInFix } from "../shared/account.ts";
import { providerFor } from "./accounts.ts";
import { readConfig } from "./config.ts";

export async function checkSignIn({ binary, cwd, env }: Pick<Launch, "binary" | "cwd" | "env">): Promise<SignInState> {
  const file = await readConfig(env).catch(messageOf);
  if (typeof file === "string") return { signedIn: "unknown", fix: file };
  const { id, key: variable } = providerFor(file.config, env);
  const account = accountIn(env);
  const needsLogin =
    id === "openai" || (account && !variable && file.config.model_providers?.[id]?.requires_openai_auth);
  if (!needsLogin) {
    // `codex login status` knows nothing of other providers.
    return !variable || env[variable]
      ? { signedIn: true }
      : { signedIn: false, fix: `Set ${variable}, the key of its provider.` };
  }
  const { code } = await runProgram({ argv: [binary, "login", "status"], cwd, env });
  const fix = signInFix(account, "Run `codex login`.");
  return code === 0 ? { signedIn: true } : { signedIn: code === 1 ? false : "unknown", fix };
}
