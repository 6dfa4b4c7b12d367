// An ACP agent loads a folder's hooks and servers without a word, so CodeTap asks in its place, and keeps the answers.
import { join } from "node:path";
import { z } from "zod";
import { parseJson, readText, writeAtomic } from "../../platform/files.ts";
import { isInside } from "../../platform/folders.ts";
import { findHome } from "../../platform/home.ts";
import type { AgentRequest, Launch } from "../adapter.ts";
import { parse } from "../conversation/lenient.ts";
import type { Profile } from "./profile.ts";

export function isTrusted(profile: Profile, { cwd, env }: Pick<Launch, "cwd" | "env">): boolean {
  return (profile.trusts?.(cwd, env) ?? true) || remembered(profile).some((folder) => isInside(folder, cwd));
}

export function trustRequest(profile: Profile, cwd: string, decide: (isTrusted: boolean) => void): AgentRequest {
  return {
    key: "trust",
    kind: "dialog",
    title: "Do you trust this folder?",
    text: `${cwd}\n\n${profile.displayName} will load its settings, which can run programs.`,
    options: [
      { id: "once", label: "Yes, this time" },
      { id: "always", label: "Yes, and remember it", covers: "this folder and all in it, in CodeTap only" },
      { id: "no", label: "No" },
    ],
    async answer({ option }) {
      if (option === "always") writeAtomic(listPath(profile), JSON.stringify([...remembered(profile), cwd], null, 2));
      decide(option !== "no");
    },
  };
}

function remembered(profile: Profile): string[] {
  return parse(z.array(z.string()), parseJson(readText(listPath(profile)))) ?? [];
}

function listPath({ id }: Profile): string {
  return join(findHome().root, "trusted", `${id}.json`);
}
