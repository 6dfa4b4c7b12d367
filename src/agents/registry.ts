import { addedAgent, knownAgent } from "./acp/adapter.ts";
import { copilot } from "./acp/copilot.ts";
import { qwen } from "./acp/qwen.ts";
import type { Adapter } from "./adapter.ts";
import { claude } from "./claude/adapter.ts";
import { codex } from "./codex/adapter.ts";
import { gemini } from "./gemini/adapter.ts";
import { openCode } from "./opencode/adapter.ts";

export const ADAPTERS: readonly Adapter[] = [claude, codex, gemini, openCode, knownAgent(copilot), knownAgent(qwen)];

/** For an agent that the user has added by its command. */
export const adapterForCommand: (id: string, command: readonly string[]) => Adapter = addedAgent;
