import { z } from "zod";
import { locate } from "../../platform/git.ts";
import type { Rpc } from "./rpc.ts";

const Account = z.object({ account: z.unknown(), requiresOpenaiAuth: z.boolean() });
const Config = z.object({
  config: z.object({ projects: z.record(z.string(), z.object({ trust_level: z.string().nullish() })).nullish() }),
});

/** Whether Codex's UI would ask for sign-in or trust here. It asks for neither when it joins a thread that we started. */
export async function needsOnboarding(rpc: Rpc, cwd: string): Promise<boolean> {
  const [account, config] = await Promise.all([
    rpc.call("account/read", { refreshToken: false }).then((reply) => Account.parse(reply)),
    rpc.call("config/read", { cwd }).then((reply) => Config.parse(reply).config),
  ]);
  const decided = [cwd, locate(cwd).project.path].some((path) => config.projects?.[path]?.trust_level);
  return !decided || (account.requiresOpenaiAuth && !account.account);
}
