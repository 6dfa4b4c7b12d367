import { join } from "node:path";
import type { ExtraFacts } from "../facts.ts";
import type { ExtraHome } from "../homes.ts";

const CONFIG = ".config/opencode";
export const OPENCODE_CONFIG = `${CONFIG}/opencode.json`;
export const OPENCODE_DATABASE = ".local/share/opencode/opencode.db";

const MODEL = {
  limit: { context: 200_000, output: 32_000 },
  modalities: { input: ["text", "image"], output: ["text"] },
};

export const OPENCODE_FACTS: ExtraFacts = {
  promptPlugin: `${CONFIG}/plugins/steering.js`,
  compact: "/compact",
  limit: { hasReset: true },
  forks: ["/fork", "/new"],
  stopsOnDenial: true,
  stopKeys: ["Escape", "Escape"],
  rewindsBy: "/undo",
  neverAsksTrust: true,
  needsCompletion: true,
  keepsPickersToItself: true,
  deniesTheRest: true,
  lacksPlans: true,
  modeShows: /Plan · /,
  raiseMode: { key: "Tab", shows: "Plan · " },
  waitsForSubagents: true,
  quit: "/exit",
  mcpTool: (server, tool) => `${server}_${tool}`,
  readTool: "read",
  tellsCost: true,
  pathArgument: "filePath",
  getsPdfAsText: true,
  allowShell: { ours: ["--mode", "yolo"], own: [] },
};

export const OPENCODE_HOME: ExtraHome = {
  env: () => ({
    OPENCODE_SCRIPTED_KEY: "made-up-opencode-key",
    OPENCODE_DISABLE_AUTOUPDATE: "1",
    OPENCODE_DISABLE_MODELS_FETCH: "1",
    OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
  }),
  files: (modelUrl) => ({
    // At each start it asks npm for a package, which the scripted model's server does not have.
    ".npmrc": `registry=${modelUrl}/npm/\n`,
    // Loading its built-in list of all models takes half of a launch's time, and its spinner much of a turn's.
    ".cache/opencode/models.json": {},
    ".local/state/opencode/kv.json": { animations_enabled: false },
    [OPENCODE_CONFIG]: {
      $schema: "https://opencode.ai/config.json",
      model: "scripted/one",
      enabled_providers: ["scripted"],
      provider: {
        scripted: {
          npm: "@ai-sdk/anthropic",
          options: { baseURL: `${modelUrl}/opencode/v1`, apiKey: "{env:OPENCODE_SCRIPTED_KEY}" },
          models: {
            one: { ...MODEL, name: "Scripted One", cost: { input: 1, output: 5 } },
            two: { ...MODEL, name: "Scripted Two", variants: { low: { effort: "low" }, high: { effort: "high" } } },
          },
        },
      },
    },
  }),
  moveIn(sandbox) {
    const log = JSON.stringify(join(sandbox.home, "hooks.log"));
    sandbox.writeFile(
      join(sandbox.home, CONFIG, "plugins", "log.js"),
      `import { appendFileSync } from "node:fs";
const note = async () => appendFileSync(${log}, "opencode\\n");
export const Log = async () => ({ "chat.message": note, "tool.execute.before": note });
`,
    );
    const keybinds = { input_submit: "alt+return", input_newline: "return", command_list: "alt+x" };
    sandbox.writeFile(join(sandbox.home, CONFIG, "tui.json"), JSON.stringify({ keybinds }));
  },
};
