import fs from "node:fs";
import { join } from "node:path";
import type { With } from "../../agents/facets.ts";
import { topOf } from "../../platform/git.ts";
import type { Env } from "../../platform/home.ts";
import { CodeTapError } from "../../protocol/errors.ts";

export interface Clues {
  /** The agent that calls. */
  caller?: { id: string };
  /** The names of the caller's variables. */
  variables: string[];
}

export interface Detected {
  adapter: With<"projectInit">;
  reason: string;
}

/** The top of the work tree, where the agents look; outside git, the folder itself. */
export function workspaceRoot(cwd: string, env: Env): string {
  const home = env.HOME && fs.existsSync(env.HOME) ? fs.realpathSync.native(env.HOME) : undefined;
  if (cwd === home) {
    throw new CodeTapError(
      "bad_folder",
      "This is your home folder, where the agents keep their own settings. Run it in a project's folder.",
    );
  }
  // A repository of dotfiles in the home folder is no project.
  const top = topOf(cwd);
  return top === home ? cwd : top;
}

/** The best kind of evidence decides alone, so that a stray key adds no second agent to a project. */
export function detectAgents(
  adapters: readonly With<"projectInit">[],
  root: string,
  { caller, variables }: Clues,
): Detected[] {
  const kinds: ((adapter: With<"projectInit">) => string | false | undefined)[] = [
    ({ projectInit: workspace }) => {
      const sign = workspace.signs.find((name) => fs.existsSync(join(root, name)));
      return sign && `the project has ${sign}`;
    },
    (adapter) => adapter.id === caller?.id && "it is the calling agent",
    ({ projectInit: workspace }) => {
      const name = variables.find((variable) => workspace.variables.test(variable));
      return name && `${name} is set`;
    },
  ];
  const found = kinds.map((reasonFor) =>
    adapters.flatMap((adapter) => {
      const reason = reasonFor(adapter);
      return reason ? [{ adapter, reason }] : [];
    }),
  );
  return found.find((some) => some.length > 0) ?? [];
}
