import fs from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { Adapter } from "../../agents/adapter.ts";
import { type Facets, hasFacet, needFacet, type With } from "../../agents/facets.ts";
import { makePrivateFolder, parseJson, readText, writeAtomic } from "../../platform/files.ts";
import type { Env } from "../../platform/home.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { HookSetup } from "../../protocol/machine.ts";
import { homeVariablesOf } from "../environment/home-variables.ts";
import type { Parts } from "../parts.ts";

const HomeVariables = z.record(z.string(), z.string());

/** Does the edit, and says what it did. `home` is the agent's home variables at the time of opting in. */
type Edit<Facet extends keyof Facets> = (adapter: With<Facet>, home: Env) => Promise<string>;

/** One kind of edit of the agents' settings that the user asked for. A folder per adapter records it. */
export class OptIns<Facet extends keyof Facets> {
  readonly #parts: Parts;
  readonly #name: string;
  readonly #facet: Facet;

  constructor(parts: Parts, name: string, facet: Facet) {
    this.#facet = facet;
    this.#parts = parts;
    this.#name = name;
  }

  folder(adapter: Adapter): string {
    return join(this.#parts.home.root, this.#name, adapter.id);
  }

  /** Undefined unless the user has opted in. */
  home(adapter: Adapter): Env | undefined {
    return HomeVariables.safeParse(parseJson(readText(join(this.folder(adapter), "home.json")))).data;
  }

  /** With no id, for every agent that is installed. */
  add(id: string | undefined, env: Env, edit: Edit<Facet>): Promise<HookSetup[]> {
    return setUpEach(this.#able(id, this.#parts.agents.namedOrInstalled(id, env)), async (adapter) => {
      const [folder, known] = [this.folder(adapter), this.home(adapter)];
      const home = known ?? homeVariablesOf(adapter, env);
      try {
        makePrivateFolder(folder);
        writeAtomic(join(folder, "home.json"), JSON.stringify(home));
        return await edit(adapter, home);
      } catch (error) {
        if (!known) fs.rmSync(folder, { recursive: true, force: true });
        throw error;
      }
    });
  }

  remove(id: string | undefined, edit: Edit<Facet>): Promise<HookSetup[]> {
    const { agents } = this.#parts;
    return setUpEach(this.#able(id, agents.adapters), async (adapter) => {
      const home = this.home(adapter);
      if (!home) return "Nothing was installed.";
      const message = await edit(adapter, home);
      fs.rmSync(this.folder(adapter), { recursive: true, force: true });
      return message;
    });
  }

  #able(id: string | undefined, all: readonly Adapter[]): With<Facet>[] {
    if (id === undefined) return all.filter(hasFacet(this.#facet));
    return [needFacet(this.#parts.agents.adapter(id), this.#facet)];
  }
}

/** One agent's failure does not stop the others. */
function setUpEach<T extends Adapter>(wanted: T[], work: (adapter: T) => Promise<string>): Promise<HookSetup[]> {
  const one = (adapter: T): Promise<HookSetup> =>
    work(adapter).then(
      (message) => ({ adapter: adapter.id, ok: true, message }),
      (error: unknown) => ({ adapter: adapter.id, ok: false, message: `Nothing was changed. ${messageOf(error)}` }),
    );
  return Promise.all(wanted.map(one));
}
