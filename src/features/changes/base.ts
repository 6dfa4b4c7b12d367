import type { Repository } from "./repository.ts";

/** The branch that work is compared with, and that a pull request goes into. */
export interface Base {
  /** As git resolves it, such as `origin/main`. */
  ref: string;
  /** The same name without its remote. */
  branch: string;
}

/** In a fork, `upstream` is the repository that takes the work. GitHub's gh goes by the same order. */
const USUAL_REMOTES = ["upstream", "github", "origin"];

/** The remote's default branch, or else a usual one such as `main`, under a name that git can resolve. */
export async function baseBranchOf(repository: Repository): Promise<string | undefined> {
  return (await baseOf(repository))?.ref;
}

export async function baseOf(repository: Repository): Promise<Base | undefined> {
  const [remote, preferred] = await Promise.all([baseRemoteOf(repository), configOf(repository, "init.defaultBranch")]);
  const places = [...(remote === undefined ? [] : [`refs/remotes/${remote}/`]), "refs/heads/"];
  // Only a clone, or a fetch by a recent git, notes which branch is the remote's default.
  const head = remote && (await repository.tryLook(["symbolic-ref", "--quiet", `${places[0]}HEAD`])).stdout.trim();
  const names = [head?.slice(places[0]?.length), preferred, "main", "master"].flatMap((name) => name || []);
  const wanted = places.flatMap((place) => names.map((branch) => ({ full: place + branch, branch })));
  const args = ["for-each-ref", "--format=%(refname) %(refname:short)", ...wanted.map(({ full }) => full)];
  const found = (await repository.look(args)).split("\n").map((line) => line.split(" "));
  for (const { full, branch } of wanted) {
    const ref = found.find(([name]) => name === full)?.[1];
    if (ref) return { ref, branch };
  }
  return undefined;
}

/** The remote that takes pull requests. `gh repo set-default` can name it. */
export async function baseRemoteOf(repository: Repository): Promise<string | undefined> {
  const [remotes, { stdout }] = await Promise.all([
    remotesOf(repository),
    repository.tryLook(["config", "--get-regexp", String.raw`^remote\..*\.gh-resolved$`, "^base$"]),
  ]);
  const chosen = /^remote\.(.*)\.gh-resolved /.exec(stdout)?.[1];
  return [chosen, ...USUAL_REMOTES].find((name) => name && remotes.includes(name)) ?? remotes[0];
}

export async function remotesOf(repository: Repository): Promise<string[]> {
  return (await repository.look(["remote"])).split("\n").filter(Boolean);
}

export async function configOf(repository: Repository, key: string): Promise<string | undefined> {
  return (await repository.tryLook(["config", "--get", key])).stdout.trim() || undefined;
}
