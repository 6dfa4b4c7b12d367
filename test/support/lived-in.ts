// The home of someone who has worked in it for years, on top of what homes.ts writes.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Rpc } from "../../src/agents/codex/rpc.ts";
import type { AgentId, AnyAgentId } from "./agents.ts";
import { extraHomes } from "./homes.ts";
import type { Sandbox } from "./sandbox.ts";
import { waitFor } from "./wait.ts";

/** In each agent, Enter is a new line and this key sends. */
export const SUBMIT_KEY = "M-Enter";
/** What shows in each agent's status line. */
export const STATUS_LINE: Partial<Record<AnyAgentId, string | RegExp>> = {
  claude: "my own status",
  codex: /Context \d+% left/,
  gemini: /\dk? tokens/,
  opencode: /alt\+x commands/,
};

const PROFILE = `
echo "Welcome back! You have 3 updates waiting."
[ -z "$BASH_VERSION" ] || . "$HOME/.bashrc"
`;
const BASHRC = `case $- in *i*) ;; *) return ;; esac
printf '\\033[1mFortune:\\033[0m a watched build never finishes\\n'
echo "warning: plugin 'old' is deprecated" >&2
sleep 0.7
export FROM_BASHRC=yes
alias ls='ls -l' env='echo aliased'
eval "$(direnv hook bash)"
if [ -z "$TMUX" ] && [ -z "$CLAUDECODE" ]; then exec tmux new-session -A -s main; fi
`;

export async function moveIn(sandbox: Sandbox, agents: readonly AnyAgentId[]): Promise<void> {
  const { home } = sandbox;
  const append = (name: string, text: string): void => sandbox.writeFile(join(home, name), read(home, name) + text);
  const merge = (name: string, more: object): void =>
    sandbox.writeFile(
      join(home, name),
      JSON.stringify({ ...(JSON.parse(read(home, name) || "{}") as object), ...more }),
    );
  const hook = (agent: AgentId): object[] => [
    { hooks: [{ type: "command", command: `echo ${agent} >> ${JSON.stringify(join(home, "hooks.log"))}` }] },
  ];

  append(".profile", PROFILE);
  append(".bashrc", BASHRC);

  merge(".claude/settings.json", {
    hooks: { UserPromptSubmit: hook("claude"), PreToolUse: hook("claude") },
    statusLine: { type: "command", command: `echo ${STATUS_LINE.claude}` },
  });
  merge(".claude/keybindings.json", {
    bindings: [{ context: "Chat", bindings: { enter: "chat:newline", "meta+enter": "chat:submit" } }],
  });

  merge(".gemini/settings.json", {
    hooks: { BeforeAgent: hook("gemini"), BeforeTool: hook("gemini") },
    ui: { footer: { items: ["git-branch", "model-name", "token-count"] } },
  });
  const geminiKeys = [
    { command: "-input.submit", key: "enter" },
    { command: "-input.newline", key: "alt+enter" },
    { command: "input.submit", key: "alt+enter" },
    { command: "input.newline", key: "enter" },
  ];
  append(".gemini/keybindings.json", JSON.stringify(geminiKeys));

  merge(".codex/hooks.json", { hooks: { UserPromptSubmit: hook("codex"), PreToolUse: hook("codex") } });
  append(
    ".codex/config.toml",
    `
[tui]
status_line = ["context-remaining", "git-branch"]

[tui.keymap.composer]
submit = "alt-enter"

[tui.keymap.editor]
insert_newline = "enter"
`,
  );
  if (agents.includes("codex")) append(".codex/config.toml", await codexHookTrust(sandbox));
  for (const extra of extraHomes(agents)) await extra.moveIn?.(sandbox);
}

/** Gives a project an `.envrc`, which the user has allowed unless `allowed` is false. */
export async function addEnvrc(sandbox: Sandbox, cwd: string, text: string, allowed = true): Promise<void> {
  sandbox.writeFile(join(cwd, ".envrc"), `${text}\n`);
  sandbox.writeFile(join(cwd, ".git", "info", "exclude"), ".envrc\n");
  if (allowed) await sandbox.output(["direnv", "allow"], { cwd });
}

/** How many of the user's own hooks this agent has run. */
export function userHookRuns(home: string, agent: AnyAgentId): number {
  return read(home, "hooks.log")
    .split("\n")
    .filter((line) => line === agent).length;
}

/** What Codex writes once the user has reviewed their hooks. Only Codex knows the hashes. */
export async function codexHookTrust(sandbox: Sandbox): Promise<string> {
  const socket = join(sandbox.home, ".tmp", "hooks.sock");
  const server = sandbox.spawn(["codex", "app-server", "--listen", `unix://${socket}`], "ignore");
  try {
    const rpc = await waitFor("Codex's app-server", () => Rpc.open(socket, { message() {}, closed() {} }));
    const listed = await rpc.call("hooks/list", { cwds: [sandbox.home] }).finally(() => rpc.close());
    return (listed as { data: { hooks: { key: string; currentHash: string }[] }[] }).data
      .flatMap(({ hooks }) => hooks)
      .map(({ key, currentHash }) => `\n[hooks.state.${JSON.stringify(key)}]\ntrusted_hash = "${currentHash}"\n`)
      .join("");
  } finally {
    if (server.pid) process.kill(-server.pid, "SIGKILL");
  }
}

function read(home: string, name: string): string {
  return existsSync(join(home, name)) ? readFileSync(join(home, name), "utf8") : "";
}
