// Sets up, builds, and runs the soak.
import { join } from "node:path";
import { ROOT } from "./root.mjs";
import { ensureBuilt, setUp } from "./setup/setup.mjs";

setUp({ agents: true, extraAgents: true });
ensureBuilt();
const { importTypeScript } = await import("./typescript.mjs");
await importTypeScript(join(ROOT, "scripts", "soak", "main.ts"));
