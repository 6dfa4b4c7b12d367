import { fileURLToPath } from "node:url";
import { digestOf } from "../../platform/home.ts";
import { findNode } from "../../platform/node.ts";
import type { Adapter, Launch, LaunchPlan } from "../adapter.ts";
import { chooseHttp } from "../shared/mcp-http.ts";
import { askVersion } from "../shared/version.ts";
import { AcpDriver } from "./driver.ts";
import { ALLOWS_ALL } from "./options.ts";
import type { Profile } from "./profile.ts";
import { NODE_OPTIONS_VARIABLE } from "./relay/wire.ts";
import { isTrusted } from "./trust.ts";

/** Every live agent has a relay, so the relay runs with a small heap and few threads. */
const RELAY = ["--max-semi-space-size=1", "--v8-pool-size=1", fileURLToPath(new URL("acp-relay.js", import.meta.url))];
const COLORS = ["#0e8a8a", "#b5651d", "#c2418f", "#4f7f2f", "#3d6fb4", "#8a6d0b"];

/** An agent that we know, and that is offered once it is installed. */
export function knownAgent(profile: Profile): Adapter {
  return { ...acpAdapter(profile), detect: askVersion, isOptional: true };
}

/** Any command that speaks ACP. */
export function addedAgent(id: string, [command = "", ...args]: readonly string[]): Adapter {
  const color = COLORS[Number.parseInt(digestOf(id).slice(0, 4), 16) % COLORS.length] ?? "";
  const look = { color, mark: id.charAt(0).toUpperCase() };
  const caution = `CodeTap cannot know whether ${id} asks for permission. It may run commands and change files unasked.`;
  return acpAdapter({ id, displayName: id, look, command, caution, args: () => args });
}

function acpAdapter(profile: Profile): Adapter {
  const { id, displayName, look, command, caution, releases, variables, signIn, modes, modeAliases = {} } = profile;
  return {
    id,
    displayName,
    look,
    command,
    caution,
    releases,
    variables,
    signIn,
    keepsUnansweredPrompt: profile.keepsUnansweredPrompt,
    capabilities: {
      effort: true,
      cost: false,
      modes: modes ? Object.keys(modes) : [ALLOWS_ALL],
      planMode: false,
      subagents: false,
      agentTeams: false,
      worktrees: false,
      ...profile.capabilities,
    },
    settings: { modeAliases, modelAliases: {}, hasUnknownModes: !modes },
    trust: profile.trusts && { has: (where) => isTrusted(profile, where) },
    // Nobody knows what another command would do with `--version`.
    detect: async () => null,
    plan: async (launch) => plan(profile, launch),
    drive: (context) => new AcpDriver(profile, context),
  };
}

function plan(profile: Profile, launch: Launch): LaunchPlan {
  const { folder, socket, env, extraArgs } = launch;
  const http = chooseHttp(launch, profile.needsBridge?.(launch) ?? false);
  return {
    hasNoTerminal: true,
    announcement: profile.caution,
    wrapper: [findNode(), ...RELAY, folder, socket],
    args: [...profile.args(launch), ...extraArgs],
    env: {
      ...http?.env,
      ...profile.env,
      ...(env.NODE_OPTIONS && { NODE_OPTIONS: "", [NODE_OPTIONS_VARIABLE]: env.NODE_OPTIONS }),
    },
  };
}
