import type { Adapter } from "./adapter.ts";
import { claude } from "./claude/adapter.ts";
import { codex } from "./codex/adapter.ts";
import { gemini } from "./gemini/adapter.ts";
import { openCode } from "./opencode/adapter.ts";

export const ADAPTERS: readonly Adapter[] = [claude, codex, gemini, openCode];
