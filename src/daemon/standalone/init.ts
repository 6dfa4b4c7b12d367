import { callingAgent } from "../../core/tools/calling-agent.ts";
import { initWorkspace } from "../../features/project-init/init.ts";
import type { InitOptions } from "../../features/project-init/init.ts";
import { loadConfig } from "../../platform/config.ts";
import { realFolder } from "../../platform/folders.ts";
import { namesSet } from "../../platform/home.ts";
import type { Env, Home } from "../../platform/home.ts";
import type { InitReport } from "../../protocol/init.ts";
import { findAgents } from "../assemble.ts";

/** Needs no daemon: it touches only the project, and does so with the rights of whoever asks. */
export function initHere(
  home: Home,
  env: Env,
  options: Pick<InitOptions, "cwd" | "adapters" | "dryRun">,
): Promise<InitReport> {
  const { agents } = findAgents(home, loadConfig(home, env), env);
  const clues = { caller: callingAgent(agents.adapters, env), variables: namesSet(env) };
  return initWorkspace(agents, { ...options, ...clues, cwd: realFolder(options.cwd), env });
}
