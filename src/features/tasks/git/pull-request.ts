import { z } from "zod";
import { parseJson } from "../../../platform/files.ts";
import type { Env } from "../../../platform/home.ts";
import { findExecutable, installCommand, runProgram } from "../../../platform/programs.ts";
import { CodeTapError } from "../../../protocol/errors.ts";
import { oneLine } from "../../../protocol/text.ts";
import { gitFailed } from "../../changes/repository.ts";
import type { Repository } from "../../changes/repository.ts";
import { type Delivery, MOST_ROUNDS, neverStill, nothingToLand } from "./gate.ts";
import { change, lines, refOf, treeOf } from "./refs.ts";
import { withWork } from "./work.ts";
import type { Worktree } from "./worktree.ts";

const Listed = z.array(z.object({ url: z.string() }));
const GH_MS = 120_000;

/** It throws what is missing for a pull request. */
export async function findForge(repository: Repository, env: Env): Promise<{ gh: string; remote: string }> {
  const gh = findExecutable("gh", env.PATH);
  if (!gh)
    throw new CodeTapError("unavailable", `A pull request needs GitHub's gh. Install it: ${installCommand("gh")}`);
  const remotes = lines(await repository.look(["remote"]));
  const chosen = (await repository.tryLook(["config", "remote.pushDefault"])).stdout.trim();
  const remote = [chosen, "origin", ...(remotes.length === 1 ? remotes : [])].find((name) => remotes.includes(name));
  if (remote) return { gh, remote };
  throw new CodeTapError("unavailable", "There is no remote named origin to push to. Add one with `git remote add`.");
}

/** Pushes a task's work, and opens a pull request unless its branch has one. */
export async function openPullRequest(
  tree: Worktree,
  delivery: Delivery,
  text: { title: string; body: string },
): Promise<{ commit: string; url: string }> {
  const { main, site, env } = tree;
  const { gh, remote } = await findForge(main, env);
  const ask = async (what: string, args: string[], input?: string): Promise<string> => {
    const argv = [gh, "pr", ...args, `--head=${site.branch}`, `--base=${site.base}`];
    const program = { argv, cwd: main.root, env: { ...env, GH_PROMPT_DISABLED: "1", NO_COLOR: "1" } };
    const result = await runProgram(program, { input, timeoutMs: GH_MS });
    if (result.code !== 0) throw gitFailed(what, result);
    return result.stdout;
  };
  // This comes first since it also shows whether gh is signed in.
  const listed = await ask("gh cannot reach the repository, so nothing was pushed", [
    "list",
    "--state=open",
    "--json=url",
  ]);
  const open = Listed.safeParse(parseJson(listed)).data?.[0]?.url;

  const { commit, wasCommitted } = await commitChecked(tree, delivery);
  const push = [
    ...(await tree.usersHooks()),
    "push",
    "--quiet",
    "--set-upstream",
    "--",
    remote,
    `${refOf(site.branch)}:${refOf(site.branch)}`,
  ];
  await change((await tree.own()) ?? main, `The work is committed on "${site.branch}", but was not pushed`, push);
  if (open) return { commit, url: open };
  const title =
    wasCommitted && delivery.isOwnMessage ? oneLine(delivery.message.split("\n")[0] ?? "", 200) : text.title;
  const create = ["create", `--title=${title}`, "--body-file=-"];
  const printed = await ask("The branch is pushed, but gh opened no pull request", create, text.body);
  return { commit, url: lines(printed).at(-1)?.trim() ?? "" };
}

async function commitChecked(tree: Worktree, delivery: Delivery): Promise<{ commit: string; wasCommitted: boolean }> {
  const { conflicts, message, gate } = delivery;
  let wasCommitted = true;
  for (let round = 1; ; round++) {
    const commit = await withWork(tree, conflicts, (work) => {
      delivery.onWork?.(work);
      if (work.draft === tree.site.startCommit) throw nothingToLand();
      wasCommitted &&= work.isCommitted;
      return work.commit(message);
    });
    if (!gate || gate.admits(await treeOf(tree.main, commit))) return { commit, wasCommitted };
    if (round === MOST_ROUNDS) throw neverStill();
    await gate.check();
  }
}
