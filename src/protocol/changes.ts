import { z } from "zod";

export const ProjectPath = z
  .string()
  .max(4096)
  .regex(/^[^\0]*$/, "must not hold a NUL character")
  .describe("From the project's root, with / between folders");

export const ChangedFile = z.object({
  path: ProjectPath,
  from: ProjectPath.optional().describe("Its path before it was renamed"),
  status: z.enum(["added", "modified", "deleted", "renamed", "untracked", "conflicted"]),
  added: z.number().optional().describe("Lines; not counted in a binary or very large file"),
  removed: z.number().optional(),
  version: z.string().optional().describe("It changes when the file's diff does. Only since the last commit"),
  isUncompared: z.literal(true).optional().describe("It may be unchanged: it has a filter that a look does not run"),
  onlyLineEnds: z.literal(true).optional().describe("In a comparison of checkpoints: nothing else has changed"),
});
export type ChangedFile = z.infer<typeof ChangedFile>;

export const Changes = z
  .object({
    root: z.string().describe("The top of the work tree, else the session's folder"),
    isRepository: z.boolean(),
    branch: z.string().nullable(),
    files: z.array(ChangedFile),
    total: z.number().describe("More than `files` holds, if the list was cut"),
    base: z.string().optional().describe("The branch or commit that it was compared with"),
    leftOut: z.array(ProjectPath).optional().describe("They changed too, but checkpoints do not hold them"),
    largestFileMb: z.number().optional().describe("Checkpoints hold no larger file, and none that git ignores"),
    note: z.string().optional().describe("Why the list may not be what was asked for"),
    patch: z.string().optional(),
  })
  .meta({ id: "Changes" });
export type Changes = z.infer<typeof Changes>;

export const ChangesQuery = z.object({
  base: z
    .string()
    .regex(/^[^\0]{1,250}$/, "must name a branch or commit")
    .optional()
    .describe("Compare with where the work left this branch or commit, and not with the last commit"),
  since: z.enum(["session", "base"]).optional().describe("Compare with the session's start, or with its base branch"),
  turn: z
    .string()
    .min(1)
    .optional()
    .describe("Only this turn's changes: its id, the start of that, its number or `last`"),
  patch: z.stringbool().optional().describe("With `turn` or `since=session`: also give the whole diff"),
});
export type ChangesQuery = z.infer<typeof ChangesQuery>;

export const DiffQuery = ChangesQuery.extend({ path: ProjectPath.min(1), from: ProjectPath.min(1).optional() });
export type DiffQuery = z.infer<typeof DiffQuery>;

export const FileDiff = z.object({
  hunks: z.string().describe("Unified hunks, with no file header"),
  note: z.string().optional().describe("What the hunks do not show, as a sentence"),
});
export type FileDiff = z.infer<typeof FileDiff>;

export const ProjectEntry = z
  .discriminatedUnion("kind", [
    z.object({
      kind: z.literal("folder"),
      entries: z.array(z.object({ name: z.string(), isFolder: z.boolean() })),
      total: z.number(),
    }),
    z.object({ kind: z.literal("text"), size: z.number(), text: z.string(), truncated: z.boolean() }),
    z.object({ kind: z.literal("picture"), size: z.number(), mediaType: z.string(), base64: z.string() }),
    z.object({ kind: z.literal("binary"), size: z.number() }),
  ])
  .meta({ id: "ProjectEntry" });
export type ProjectEntry = z.infer<typeof ProjectEntry>;

export const RootedEntry = z.object({ root: Changes.shape.root, entry: ProjectEntry });
export type RootedEntry = z.infer<typeof RootedEntry>;

export const CommitBody = z.object({
  message: z.string().max(20_000).regex(/\S/, "must not be empty"),
  paths: z.array(ProjectPath).min(1).optional().describe("Left out, every change"),
  seen: z
    .array(z.object({ path: ProjectPath, version: z.string().max(100) }))
    .optional()
    .describe("From the list of changes. The commit is refused if one of its files is missing here, or has changed"),
});
export type CommitBody = z.infer<typeof CommitBody>;

export const Committed = z.object({ commit: z.string(), files: z.number() });
export type Committed = z.infer<typeof Committed>;
