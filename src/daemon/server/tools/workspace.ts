import { z } from "zod";
import { projectTool } from "../../../core/tools/toolbox.ts";
import type { Tool } from "../../../core/tools/toolbox.ts";
import { adviceFor } from "../../../features/project-init/advice.ts";
import { initWorkspace } from "../../../features/project-init/init.ts";
import type { Services } from "../services.ts";

export function workspaceTools({ core }: Services): Tool[] {
  const { agents, environments } = core;
  return [
    projectTool({
      name: "init_project",
      description:
        "Set this project up for working from specs: conventions, two skills and two hooks, for the agents that it " +
        "uses. It keeps the user's edits, and reports each file. An agent loads them when it next starts.",
      effect: "changes",
      input: {
        adapter: z.enum(agents.ids()).optional().describe("Default: the agents that the project uses, else you"),
        dryRun: z.boolean().optional().describe("Only report what would be written"),
      },
      async run({ adapter, dryRun }, caller) {
        const report = await initWorkspace(agents, {
          cwd: caller.cwd,
          env: await environments.recent(),
          adapters: adapter ? [adapter] : [],
          dryRun,
          caller: agents.adapters.find(({ id }) => id === caller.adapter),
          variables: caller.bridge?.variables ?? [],
        });
        return { ...report, advice: adviceFor(core, caller) };
      },
    }),
  ];
}
