// Hooks of the user's own that steer a turn.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { FACTS } from "./facts.ts";
import { codexHookTrust } from "./lived-in.ts";
import type { Sandbox } from "./sandbox.ts";

export const BLOCK_REASON = "No secrets in prompts";

// Every agent takes exit status 2 as a no, with the reason on stderr.
const ON_PROMPT = `grep -q forbidden || exit 0; echo '${BLOCK_REASON}' >&2; exit 2`;
const ON_STOP = `[ -f go-on ] || exit 0; cat go-on >&2; rm go-on; exit 2`;
const PLUGIN = `export const Steering = async () => ({
  "chat.message": async (_call, { parts }) => {
    if (JSON.stringify(parts).includes("forbidden")) throw new Error("${BLOCK_REASON}");
  },
});
`;

/** A prompt with the word "forbidden" is blocked. A file `go-on` in the project becomes one more prompt at a turn's end. */
export async function addSteeringHooks(sandbox: Sandbox, agent: keyof typeof FACTS): Promise<void> {
  const { hooks: place, promptPlugin } = FACTS[agent];
  if (promptPlugin) sandbox.writeFile(join(sandbox.home, promptPlugin), PLUGIN);
  if (!place) return;
  const { file, onPrompt, onStop, trustFile } = place;
  const read = (path: string): string => (existsSync(path) ? readFileSync(path, "utf8") : "");
  const entry = (command: string): object[] => [{ hooks: [{ type: "command", command }] }];
  const path = join(sandbox.home, file);
  const hooks = { [onPrompt]: entry(ON_PROMPT), [onStop]: entry(ON_STOP) };
  sandbox.writeFile(path, JSON.stringify({ ...(JSON.parse(read(path) || "{}") as object), hooks }));
  if (!trustFile) return;
  const trustPath = join(sandbox.home, trustFile);
  sandbox.writeFile(trustPath, read(trustPath) + (await codexHookTrust(sandbox)));
}
