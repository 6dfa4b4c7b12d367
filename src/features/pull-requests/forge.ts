import { z } from "zod";
import { parseJson } from "../../platform/files.ts";
import type { Env } from "../../platform/home.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { oneLine, plainText } from "../../protocol/text.ts";
import { baseRemoteOf, configOf } from "../changes/base.ts";
import { pushRemoteOf } from "../changes/push.ts";
import type { Repository } from "../changes/repository.ts";
import { addressOf, Gh } from "./gh.ts";

const Listed = z.array(
  z.object({
    url: z.string(),
    isCrossRepository: z.boolean(),
    headRepositoryOwner: z.object({ login: z.string().optional() }).nullable(),
  }),
);

export interface NewPullRequest {
  title: string;
  body: string;
  /** Left out, gh takes the repository's default branch. */
  base?: string;
  draft?: boolean;
}

/** One branch, as GitHub sees it. gh itself finds the repository that takes pull requests among the remotes. */
export class Forge {
  readonly remote: string;
  readonly #gh: Gh;
  readonly #branch: string;
  /** Whose fork the branch is pushed to, if it is one. */
  readonly #owner: string | undefined;

  private constructor(gh: Gh, remote: string, branch: string, owner: string | undefined) {
    this.remote = remote;
    this.#gh = gh;
    this.#branch = branch;
    this.#owner = owner;
  }

  /** It throws what is missing for a pull request, without using the network. gh runs git, so `checkout` is the user's. */
  static async find(checkout: Repository, env: Env, branch: string): Promise<Forge> {
    const remote = await pushRemoteOf(checkout, branch);
    return new Forge(new Gh(checkout.root, env), remote, branch, await forkOwnerOf(checkout, remote));
  }

  /** The URL of its open pull request. This also shows whether gh is signed in. */
  async findOpen(what: string): Promise<string | undefined> {
    const fields = "--json=url,isCrossRepository,headRepositoryOwner";
    const args = ["pr", "list", `--head=${this.#branch}`, "--state=open", "--limit=100", fields];
    const listed = Listed.safeParse(parseJson(await this.#gh.run(what, args))).data;
    if (!listed) throw new CodeTapError("conflict", `${what}: the answer of gh cannot be read. Upgrade gh.`);
    // `--head` takes no owner here, so it also finds the branches of that name in other people's forks.
    return listed.find(({ isCrossRepository, headRepositoryOwner }) =>
      this.#owner ? headRepositoryOwner?.login?.toLowerCase() === this.#owner.toLowerCase() : !isCrossRepository,
    )?.url;
  }

  /** For a branch that is pushed. Returns the URL. gh cannot open one from a fork that an organization owns. */
  async create({ title, body, base, draft }: NewPullRequest): Promise<string> {
    const what = "The branch is pushed, but gh opened no pull request";
    const head = this.#owner ? `${this.#owner}:${this.#branch}` : this.#branch;
    const more = [...(base ? [`--base=${base}`] : []), ...(draft ? ["--draft"] : [])];
    const args = ["pr", "create", `--head=${head}`, `--title=${oneLine(title, 256)}`, "--body-file=-", ...more];
    const printed = await this.#gh.run(what, args, plainText(body));
    const url = printed.split("\n").findLast(addressOf);
    if (url) return url;
    throw new CodeTapError("conflict", "gh did not print the address of the pull request. Try again to find it.");
  }
}

async function forkOwnerOf(repository: Repository, remote: string): Promise<string | undefined> {
  const ofRemote = (key: string): Promise<string | undefined> => configOf(repository, `remote.${remote}.${key}`);
  // `gh repo set-default` notes a parent that has no remote of its own by name, on the fork's remote.
  const isFork = remote !== (await baseRemoteOf(repository)) || (await ofRemote("gh-resolved"))?.includes("/");
  const url = isFork ? ((await ofRemote("pushurl")) ?? (await ofRemote("url"))) : undefined;
  return url && /[:/]([\w.-]+)\/[^/]+\/?$/.exec(url)?.[1];
}
