import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { ExtraFacts } from "../facts.ts";
import type { ExtraHome } from "../homes.ts";

const STATE = ".copilot/config.json";

export const COPILOT_FACTS: ExtraFacts = {
  compact: "/compact",
  limit: { hasReset: false },
  forks: ["/clear"],
  stopsOnDenial: true,
  distrust: /^No/,
  hasNoUi: true,
  lacksQuestions: true,
  lacksPlans: true,
  lacksEditMode: true,
  waitsForSubagents: true,
  skills: ".github/skills",
  quit: "/quit",
  mcpTool: (server, tool) => `${server}-${tool}`,
  allowShell: { ours: ["--mode", "yolo"], own: [] },
};

export const COPILOT_HOME: ExtraHome = {
  env: (modelUrl) => ({
    COPILOT_OFFLINE: "true",
    COPILOT_AUTO_UPDATE: "false",
    COPILOT_MODEL: "claude-sonnet-4.5",
    COPILOT_PROVIDER_TYPE: "anthropic",
    COPILOT_PROVIDER_BASE_URL: `${modelUrl}/copilot`,
    COPILOT_PROVIDER_API_KEY: "made-up-copilot-key",
  }),
  files: () => ({ ".copilot/settings.json": {}, [STATE]: { firstLaunchAt: "2026-01-01T00:00:00.000Z" } }),
  trust(sandbox, folder) {
    const path = join(sandbox.home, STATE);
    const state = JSON.parse(readFileSync(path, "utf8").replace(/^\/\/.*/gm, "")) as { trustedFolders?: string[] };
    sandbox.writeFile(path, JSON.stringify({ ...state, trustedFolders: [...(state.trustedFolders ?? []), folder] }));
  },
  moveIn(sandbox) {
    const hook = [{ type: "command", bash: `echo copilot >> ${JSON.stringify(join(sandbox.home, "hooks.log"))}` }];
    const hooks = { userPromptSubmitted: hook, preToolUse: hook };
    sandbox.writeFile(join(sandbox.home, ".copilot/hooks/mine.json"), JSON.stringify({ version: 1, hooks }));
  },
};
