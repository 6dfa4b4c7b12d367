import { join } from "node:path";
import { z } from "zod";
import { readJsonc } from "../../platform/jsonc.ts";
import { CodeTapError } from "../../protocol/errors.ts";

const PROJECT_CONFIG = ".codetap.json";

/** Loose, since teammates may have other versions of CodeTap. */
const ProjectConfig = z.looseObject({
  setup: z
    .string()
    .regex(/^[^\0]*$/)
    .nullish(),
});

/** The command that makes a fresh worktree fit for work. It comes from the repository, so it needs approval. */
export function readSetUp(root: string): string | undefined {
  const path = join(root, PROJECT_CONFIG);
  const config = ProjectConfig.safeParse(readJsonc(path)).data;
  if (config) return config.setup?.trim() || undefined;
  throw new CodeTapError("bad_config", `${path} has a mistake. Write it like {"setup": "npm ci"}.`);
}
