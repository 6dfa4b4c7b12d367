import { locate } from "../../platform/git.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { TaskChoices } from "../../protocol/task.ts";
import { branchOf, listBranches } from "../changes/refs.ts";
import { Forge } from "../pull-requests/forge.ts";
import { openOrigin } from "../worktrees/origin.ts";
import { hasProjectConfig, readProjectConfig } from "../worktrees/project-config.ts";
import type { Parts } from "./parts.ts";
import { suggestSetUp } from "./suggestion.ts";

export async function choicesIn({ core, board }: Parts, cwd: string): Promise<TaskChoices> {
  const env = await core.environments.recent();
  const origin = await openOrigin(cwd, env);
  const project = locate(origin.root).project.path;
  const isFirst = !hasProjectConfig(origin.root) && !board.all().some(({ repository }) => repository === project);
  const { setup, checks } = readProjectConfig(origin.root);
  return {
    base: (await branchOf(origin)) ?? null,
    branches: await listBranches(origin),
    setUp: setup,
    checks,
    suggested: isFirst ? await suggestSetUp(origin) : undefined,
    pullRequestProblem: await Forge.find(origin, env, "").then(() => undefined, messageOf),
  };
}
