import { runProgram } from "../../platform/programs.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { Launch } from "../adapter.ts";
import type { SignInState } from "../facets.ts";
import { readConfig } from "./config.ts";

export async function checkSignIn({ binary, cwd, env }: Pick<Launch, "binary" | "cwd" | "env">): Promise<SignInState> {
  const file = await readConfig(env).catch(messageOf);
  if (typeof file === "string") return { signedIn: "unknown", fix: file };
  const { config } = file;
  const provider = config.profiles?.[config.profile ?? ""]?.model_provider ?? config.model_provider;
  if (provider && provider !== "openai") {
    // `codex login status` knows nothing of other providers.
    const variable = config.model_providers?.[provider]?.env_key;
    return !variable || env[variable]
      ? { signedIn: true }
      : { signedIn: false, fix: `Set ${variable}, the key of its provider.` };
  }
  const { code } = await runProgram({ argv: [binary, "login", "status"], cwd, env });
  return code === 0 ? { signedIn: true } : { signedIn: code === 1 ? false : "unknown", fix: "Run `codex login`." };
}
