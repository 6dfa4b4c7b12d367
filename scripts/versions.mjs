// Runs the conformance suite on other releases of the agents, and on the newest tmux and git.
import { join } from "node:path";
import { ROOT } from "./root.mjs";
import { ensureBuilt, setUp } from "./setup/setup.mjs";

setUp({ agents: true, extraAgents: true });
ensureBuilt();
const { importTypeScript } = await import("./typescript.mjs");
await importTypeScript(join(ROOT, "scripts", "versions", "main.ts"));
