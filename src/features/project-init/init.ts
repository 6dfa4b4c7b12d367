import { hasFacet, needFacet, type With } from "../../agents/facets.ts";
import type { CoreApi } from "../../core/api.ts";
import type { Env } from "../../platform/home.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import type { AgentInit, InitReport } from "../../protocol/init.ts";
import { conventionsOf } from "./conventions.ts";
import { detectAgents, workspaceRoot } from "./detect.ts";
import type { Clues, Detected } from "./detect.ts";
import { hooks, line, section, wholeFile } from "./edits.ts";
import type { Edit } from "./edits.ts";
import { ProjectFile } from "./project-file.ts";
import { skillsOf } from "./skills.ts";

export interface InitOptions extends Clues {
  /** A real path. */
  cwd: string;
  env: Env;
  /** With none, they are detected. */
  adapters?: string[];
  dryRun?: boolean;
}

/** Gives a project's agents their conventions, skills and hooks. One agent's failure does not stop the others. */
export async function initWorkspace(agents: CoreApi["agents"], options: InitOptions): Promise<InitReport> {
  const { env, dryRun = false } = options;
  const root = workspaceRoot(options.cwd, env);
  const chosen = chooseAgents(agents, root, options);
  const conventions = await conventionsOf(root);
  const setUp = ({ adapter, reason }: Detected): AgentInit => {
    const done: AgentInit = { adapter: adapter.id, ok: true, reason, files: [] };
    try {
      // All are planned first, so that a file that cannot take its edit leaves the others unwritten too.
      for (const { file, action, text } of plan(adapter, root, env, conventions)) {
        if (text !== undefined && !dryRun) file.write(text);
        done.files.push({ path: file.name, action });
      }
      return { ...done, note: adapter.projectInit.note };
    } catch (error) {
      const fix = error instanceof CodeTapError ? "" : ". Fix that, and try again.";
      return { ...done, ok: false, error: messageOf(error) + fix };
    }
  };
  return { root, dryRun, agents: chosen.map(setUp) };
}

function chooseAgents(agents: CoreApi["agents"], root: string, options: InitOptions): Detected[] {
  const named = [...new Set(options.adapters)].map((id) => ({
    adapter: needFacet(agents.adapter(id), "projectInit"),
    reason: "it was named",
  }));
  const found = named.length > 0 ? named : detectAgents(agents.adapters.filter(hasFacet("projectInit")), root, options);
  if (found.length > 0) return found;
  const adapter = agents.byDefault(options.env);
  if (adapter && hasFacet("projectInit")(adapter)) return [{ adapter, reason: "it is the default agent" }];
  const ids = agents
    .offered(options.env)
    .flatMap(({ id, projectInit }) => (projectInit ? id : []))
    .join(", ");
  throw new CodeTapError("bad_request", `Nothing shows which agent this project uses. Name its adapter: ${ids}.`);
}

function plan(adapter: With<"projectInit">, root: string, env: Env, conventions: string): Edit[] {
  const workspace = adapter.projectInit;
  const open = (name: string): ProjectFile => new ProjectFile(root, name, "instructions");
  const place = workspace.conventions(root, env);
  return [
    "sectionOf" in place ? section(open(place.sectionOf), conventions) : wholeFile(open(place.file), conventions),
    ...("loadedBy" in place && place.loadedBy ? [line(open(place.loadedBy.file), place.loadedBy.line)] : []),
    ...Object.entries(skillsOf(adapter)).map(([name, text]) =>
      wholeFile(open(`${workspace.skills}/${name}/SKILL.md`), text),
    ),
    hooks(new ProjectFile(root, workspace.hooks.file, "script" in workspace.hooks ? "plugin" : "settings"), adapter),
  ];
}
