import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { ExtraFacts } from "../facts.ts";
import type { ExtraHome } from "../homes.ts";

const SETTINGS = ".qwen/settings.json";
const MODELS = ["claude-sonnet-4-6", "claude-opus-4-6"];

export const QWEN_FACTS: ExtraFacts = {
  hooks: { file: SETTINGS, onPrompt: "UserPromptSubmit", onStop: "Stop" },
  compact: "/compress",
  limit: { hasReset: false },
  forks: ["/clear"],
  stopsOnDenial: true,
  distrust: /^No/,
  asksTrustFor: SETTINGS,
  hasNoUi: true,
  waitsForSubagents: true,
  quit: "/quit",
  mcpTool: (server, tool) => `mcp__${server}__${tool}`,
  hidesMcpTools: true,
  allowShell: { ours: ["--mode", "yolo"], own: [] },
};

export const QWEN_HOME: ExtraHome = {
  env: () => ({ QWEN_SCRIPTED_KEY: "made-up-qwen-key" }),
  files: (modelUrl) => ({
    [SETTINGS]: {
      $version: 4,
      security: { auth: { selectedType: "anthropic" } },
      model: { name: MODELS[0] },
      modelProviders: {
        anthropic: MODELS.map((id) => ({ id, name: id, envKey: "QWEN_SCRIPTED_KEY", baseUrl: `${modelUrl}/qwen` })),
      },
      tools: { approvalMode: "default" },
      permissions: { allow: ["agent"] },
      general: { enableAutoUpdate: false },
      privacy: { usageStatisticsEnabled: false },
      // Each of these would call the model after a turn.
      memory: { enableManagedAutoMemory: false },
      ui: { enableFollowupSuggestions: false },
    },
  }),
  moveIn(sandbox) {
    const path = join(sandbox.home, SETTINGS);
    const command = `echo qwen >> ${JSON.stringify(join(sandbox.home, "hooks.log"))}`;
    const hook = [{ hooks: [{ type: "command", command }] }];
    const settings = JSON.parse(readFileSync(path, "utf8")) as object;
    sandbox.writeFile(path, JSON.stringify({ ...settings, hooks: { UserPromptSubmit: hook, PreToolUse: hook } }));
  },
};
