import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ADAPTERS } from "../../src/agents/registry.ts";
import type * as Library from "../../src/clients/library/index.ts";
import { REPOSITORY } from "./programs.ts";
import type { World } from "./world.ts";

/** The library as it is built. Give each launch `env: world.env`, or its agent would get this machine's. */
export async function libraryOf(world: World): Promise<typeof Library & { codetap: Library.CodeTap }> {
  // With no daemon there, `connect` would start one with this machine's environment.
  await world.api.health();
  // Whoever runs the tests may be an agent, and the library would then have an agent's rights.
  for (const { signature } of ADAPTERS.flatMap(({ variables }) => variables ?? []))
    delete process.env[signature.variable];
  const library = (await import(pathToFileURL(join(REPOSITORY, "dist", "library.js")).href)) as typeof Library;
  return { ...library, codetap: await library.connect({ home: world.codetapHome }) };
}
