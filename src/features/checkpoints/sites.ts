import { realpathSync } from "node:fs";
import { join } from "node:path";
import type { CoreApi } from "../../core/api.ts";
import { isInside } from "../../platform/folders.ts";
import { locate, topOf } from "../../platform/git.ts";
import { digestOf } from "../../platform/home.ts";
import type { Env } from "../../platform/home.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { PrivateFolder } from "../changes/private-folder.ts";
import { Recorder } from "./git/recorder.ts";
import { Store } from "./git/store.ts";
import type { Site } from "./table.ts";

/** Few are kept, since each holds the names of all its folder's files. */
const MOST_RECORDERS = 30;

/** Says which folder is recorded for a session, and in which store. */
export class Sites {
  readonly folder: string;
  readonly #core: CoreApi;
  readonly #recorders = new Map<string, Promise<Recorder>>();
  #env: Promise<Env> | undefined;

  constructor(core: CoreApi) {
    this.#core = core;
    this.folder = join(core.home.root, "checkpoints");
  }

  /** The whole work tree, also for a session in one of its folders. The worktrees of a project share a store. */
  async of(cwd: string): Promise<Site> {
    const top = topOf(cwd);
    // Some people keep their home in git, which does not make it the project of all that lies in it.
    const isOwn = !(await this.#holdsHome(top));
    return { root: isOwn ? top : cwd, store: digestOf(isOwn ? locate(cwd).project.path : cwd).slice(0, 16) };
  }

  async store({ store }: Pick<Site, "store">): Promise<Store> {
    try {
      return new Store(join(this.folder, store), await this.#environment());
    } catch (error) {
      // git may be installed meanwhile.
      this.#env = undefined;
      throw error;
    }
  }

  recorder(site: Site): Promise<Recorder> {
    const key = `${site.store} ${site.root}`;
    const recorder = this.#recorders.get(key) ?? this.#open(site);
    recorder.catch(() => this.#recorders.delete(key));
    this.#recorders.delete(key);
    this.#recorders.set(key, recorder);
    for (const old of [...this.#recorders.keys()].slice(0, -MOST_RECORDERS)) this.#recorders.delete(old);
    return recorder;
  }

  async #open(site: Site): Promise<Recorder> {
    const { home, config } = this.#core;
    if (await this.#holdsHome(site.root)) {
      const why =
        "CodeTap does not record a home folder, since that holds credentials. Work in a project's own folder.";
      throw new CodeTapError("unsupported", why);
    }
    const hidden = await PrivateFolder.find(home.root, site.root, site.root);
    const mostBytes = config.checkpoints.largestFileMb * 1e6;
    return new Recorder(await this.store(site), site.root, { mostBytes, hides: (path) => hidden.hides(path) });
  }

  async #holdsHome(folder: string): Promise<boolean> {
    const { HOME } = await this.#environment();
    return HOME !== undefined && isInside(folder, realpathSync(HOME));
  }

  /** It is read only once, since a turn must not wait for a profile to load. */
  #environment(): Promise<Env> {
    return (this.#env ??= this.#core.environments.recent());
  }
}
