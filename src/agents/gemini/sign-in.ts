import fs from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { Env } from "../../platform/home.ts";
import { readJsonc } from "../../platform/jsonc.ts";
import type { SignInState } from "../facets.ts";
import { accountIn, signInFix } from "../shared/account.ts";
import { geminiHome, settingsPath } from "./paths.ts";

export const ACCOUNTS =
  "It needs an API key (GEMINI_API_KEY), Vertex AI or a Gemini Code Assist licence: Google refuses personal accounts.";
export const SIGN_IN_FIX = `${ACCOUNTS} Run \`gemini\` and choose one, with /auth if it does not ask.`;
/** Newer releases print Google's reason without the error's name. */
export const REFUSED_ACCOUNT = /^.*(IneligibleTierError|Gemini Code Assist for individuals).*$/m;

const AuthSettings = z.object({ security: z.object({ auth: z.object({ selectedType: z.string() }) }) });

/** This goes by files alone. Gemini has no status command, and a trial start would leave a chat file or begin a sign-in. */
export function signInState(env: Env): SignInState {
  const type = authType(env);
  const account = accountIn(env);
  const fix = account ? `${ACCOUNTS} ${signInFix(account, "")}` : SIGN_IN_FIX;
  if (!type) return { signedIn: false, fix };
  return hasCredential(type, env) ? { signedIn: true } : { signedIn: "unknown", fix };
}

export function authType(env: Env): string | undefined {
  return AuthSettings.safeParse(readJsonc(settingsPath(env))).data?.security.auth.selectedType;
}

function hasCredential(type: string, env: Env): boolean {
  const isStored = (name: string): boolean => fs.existsSync(join(geminiHome(env), name));
  const project = env.GOOGLE_CLOUD_PROJECT || env.GOOGLE_CLOUD_PROJECT_ID;
  if (type === "gemini-api-key") return Boolean(env.GEMINI_API_KEY) || isStored("gemini-credentials.json");
  if (type === "vertex-ai") return Boolean(env.GOOGLE_API_KEY || (project && env.GOOGLE_CLOUD_LOCATION));
  // A licence belongs to a Cloud project, so a Google sign-in with none is most likely a personal one.
  return Boolean(project) && ["oauth_creds.json", "gemini-credentials.json"].some(isStored);
}
