import type { Env } from "../platform/home.ts";

/** Before an edit, or after it. */
export type Moment = "pre" | "post";

/** Where an agent really looks for a project's instructions, skills and hooks. Paths are relative to the project. */
export interface WorkspaceLayout {
  /** Any of these shows that a project uses this agent. */
  signs: string[];
  /** Variables that a user of this agent is likely to have. */
  variables: RegExp;
  conventions(root: string, env: Env): ConventionsPlace;
  /** Holds `NAME/SKILL.md`. */
  skills: string;
  hooks: EditHooks;
  /** The tool by which the model itself uses a capability, where there is one. */
  tools: { planMode?: string; subagents?: string; worktrees?: string };
  /** What the user should know once the files are there. */
  note: string;
}

/** A file of ours, which may need a line in one of the user's to be loaded; or a section of the user's file. */
export type ConventionsPlace = { file: string; loadedBy?: { file: string; line: string } } | { sectionOf: string };

export type EditHooks = (HookEntries | HookScript) & {
  /** The files that a call's `tool_input` names. They may be relative. */
  editedPaths(input: unknown): string[];
  /** What a hook prints to stop an edit, or to tell the model something after one. */
  reply(moment: Moment, text: string): object;
};

export interface HookEntries {
  /** JSON, with a `hooks` object. */
  file: string;
  events: Record<Moment, string>;
  /** The tools that edit files. */
  matcher: string;
  /** More keys of each hook, such as its time limit. */
  keys: object;
}

/** For an agent that has plugins in place of hooks: a JavaScript file that is all ours, and runs `guardCommand`. */
export interface HookScript {
  file: string;
  script: string;
}
