// `.codetap.json`, at the top of a repository. Its commands come from the repository, so they need approval.
import fs from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { readText } from "../../platform/files.ts";
import { readJsonc } from "../../platform/jsonc.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { ProjectSetUp } from "../../protocol/task.ts";
import { INCLUDE_FILE } from "./copy.ts";

const PROJECT_CONFIG = ".codetap.json";
const EXAMPLE = '{"copy": [".env"], "setup": "npm ci", "checks": ["npm test"]}';

const Text = z
  .string()
  .regex(/^[^\0]*$/)
  .trim();
const Command = Text.nullish().transform((text) => text || undefined);
const Texts = z
  .array(Text)
  .nullish()
  .transform((texts) => texts?.filter(Boolean) ?? []);

/** Other keys are passed over, since teammates may have other versions of CodeTap. */
const ProjectConfig = z.object({ copy: Texts, setup: Command, checks: Texts, dev: Command, teardown: Command });
export type ProjectConfig = z.infer<typeof ProjectConfig>;

export function hasProjectConfig(root: string): boolean {
  return fs.existsSync(join(root, PROJECT_CONFIG));
}

/** `copy` also has the patterns of `.worktreeinclude`. */
export function readProjectConfig(root: string): ProjectConfig {
  const path = join(root, PROJECT_CONFIG);
  const { data: config, error } = ProjectConfig.safeParse(readJsonc(path));
  if (!config) {
    const key = error.issues[0]?.path[0];
    throw new CodeTapError(
      "bad_config",
      `${path} has a mistake${key ? ` in "${String(key)}"` : ""}. Write it like ${EXAMPLE}.`,
    );
  }
  const included = (readText(join(root, INCLUDE_FILE)) ?? "").split("\n").map((line) => line.trimEnd());
  return { ...config, copy: [...included.filter((line) => line && !line.startsWith("#")), ...config.copy] };
}

/** One that has appeared meanwhile stays. */
export function writeProjectConfig(root: string, setUp: ProjectSetUp): void {
  if (!hasProjectConfig(root))
    fs.writeFileSync(join(root, PROJECT_CONFIG), `${JSON.stringify(setUp, null, 2)}\n`, { flag: "wx" });
}
