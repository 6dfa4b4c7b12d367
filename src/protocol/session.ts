import { z } from "zod";
import { Hit, IndexProgress } from "./history.ts";
import { LimitWait, Turn } from "./turn.ts";
import { NewFiles } from "./upload.ts";

export const Usage = z.object({
  contextTokens: z.number().optional().describe("Tokens in the model's context after its last reply"),
  contextWindow: z.number().optional(),
  costUsd: z.number().optional(),
});
export type Usage = z.infer<typeof Usage>;

export const Project = z.object({ path: z.string(), name: z.string() });
export type Project = z.infer<typeof Project>;

export const Exit = z.object({
  code: z.number().nullable(),
  reason: z.string().describe("Why the agent ended, with its last words where it left any"),
});
export type Exit = z.infer<typeof Exit>;

export const SessionState = z.enum(["starting", "idle", "busy", "waiting", "saved"]);
export type SessionState = z.infer<typeof SessionState>;

const Place = z.object({ adapter: z.string(), account: z.string().optional() });

export const Session = z
  .object({
    sessionId: z.string(),
    conversationId: z.string().nullable(),
    adapter: z.string(),
    account: z.string().optional().describe("Missing for its agent's default account"),
    cwd: z.string(),
    project: Project,
    branch: z.string().nullable(),
    title: z.string().describe("The user's title, else the agent's, else the first prompt, else `New session`"),
    firstPrompt: z.string().nullable(),
    model: z.string().nullable(),
    effort: z.string().nullable(),
    permissionMode: z.string().nullable().describe("`plan`, `ask`, `edit`, `yolo`, or a mode of the agent's own"),
    usage: Usage,
    lastModified: z.number().describe("The time of its last message, else of its start, in milliseconds since 1970"),
    state: SessionState,
    lastTurn: Turn.optional().describe("The one that runs, else the last that ended"),
    unread: z.boolean().describe("A turn has ended that nobody has seen"),
    unreadSince: z.number().optional().describe("While unread: when the first such turn began"),
    scripted: z.literal(true).optional().describe("A script began it, and nobody has resumed it since"),
    turnStarted: z.number().optional().describe("While busy or waiting: when this turn began"),
    limitWait: LimitWait.optional().describe("While it waits for a plan's limit to end, live or saved"),
    step: z.string().optional().describe("While busy: what the agent is doing"),
    trouble: z.string().optional().describe("What holds the agent up, such as a model call that it retries"),
    warning: z.string().optional().describe("While live: why its profile's or its folder's variables are missing"),
    pid: z.number().optional().describe("While live: the agent's process"),
    hasTerminal: z.boolean().optional().describe("While live: it runs in a terminal of ours"),
    takesMessages: z.boolean().optional().describe("While live: CodeTap can give it a message"),
    byHand: z.literal(true).optional().describe("While live: the user started it, so its terminal is not ours"),
    headless: z.literal(true).optional().describe("While live: a script's turn, which has no terminal and then ends"),
    exit: Exit.optional().describe("After an end that nobody asked for"),
    reviewOf: z
      .string()
      .optional()
      .describe("The session whose work it reviews. Its mode is then `read-only` for good"),
    forkedFrom: z
      .object({ sessionId: z.string(), conversationId: z.string().nullable(), title: z.string() })
      .optional()
      .describe("The session that it is a fork of, as that was then"),
    landed: z
      .object({ base: z.string(), url: z.string().optional().describe("The pull request") })
      .optional()
      .describe("It was the worker of a task that has landed and was removed"),
    moves: z
      .array(z.object({ at: z.number(), from: Place, to: Place, isAutomatic: z.boolean().optional() }))
      .optional()
      .describe("Each time that it went on with another agent or account, oldest first"),
    movedTo: z.string().optional().describe("The session that left this conversation when it moved"),
    pinned: z.literal(true).optional(),
    archived: z.literal(true).optional(),
    missing: z.enum(["folder", "file"]).optional().describe("Its folder, or the agent's file of it, is gone"),
    onlyCopy: z.literal(true).optional().describe("The agent has deleted its file, and CodeTap's copy stands in"),
    hit: Hit.optional().describe("In search results: the newest match"),
  })
  .meta({ id: "Session" });
export type Session = z.infer<typeof Session>;

export const SessionPage = z.object({
  sessions: z.array(Session),
  total: z.number(),
  cursor: z.string().nullable(),
  indexing: z.boolean().describe("True until the list and the search are complete"),
  progress: IndexProgress.optional().describe("While indexing"),
});
export type SessionPage = z.infer<typeof SessionPage>;

const Word = z
  .string()
  .max(200)
  .regex(/^[^\s\p{Cc}-][^\s\p{Cc}]*$/u, "must be one word that does not start with a dash");

/** The modes that mean the same for every agent, least rights first. An agent may have any of them, and others. */
export const SHARED_MODES: readonly string[] = ["plan", "ask", "edit", "yolo"];

export const Settings = z.object({
  model: Word.optional(),
  effort: Word.optional(),
  permissionMode: Word.optional(),
});
export type Settings = z.infer<typeof Settings>;

export const ClientId = z.string().min(1).max(200);
export const AnyText = z.string().max(1_000_000);
export const MessageText = AnyText.regex(/\S/, "must not be empty");
const CallerEnv = z.record(z.string(), z.string()).describe("The caller's environment, used for this launch only");

export const StartBody = Settings.extend({
  cwd: z.string().min(1),
  adapter: z.string().optional(),
  account: Word.optional().describe("One of the agent's accounts, or `default`. Left out: the project's"),
  prompt: z.string().max(1_000_000).optional(),
  attachments: NewFiles.optional().describe("Pictures and PDFs that go with the first message"),
  trust: z.boolean().optional().describe("The user trusts this folder, so the agent need not ask"),
  id: ClientId.optional().describe("The same id again gives the same session"),
  agentArgs: z.array(z.string()).optional(),
  env: CallerEnv.optional(),
});
export type StartBody = z.infer<typeof StartBody>;

export const Started = z.object({
  sessionId: z.string(),
  announcement: z.string().optional().describe("Something to tell the user once, such as a file written for the agent"),
});
export type Started = z.infer<typeof Started>;

export const ResumeBody = z.object({
  sessionId: z.string().min(1),
  adapter: z.string().optional(),
  cwd: z.string().optional(),
  force: z.boolean().optional().describe("Resume although the conversation may be open elsewhere"),
  env: CallerEnv.optional(),
});
export type ResumeBody = z.infer<typeof ResumeBody>;

/** What a live session's agent offers, in its own words. */
export const Choices = z.object({
  models: z.array(z.object({ id: z.string(), label: z.string(), efforts: z.array(z.string()) })),
  modes: z.array(z.string()),
  commands: z.array(z.object({ name: z.string().describe("Without the slash"), description: z.string() })),
});
export type Choices = z.infer<typeof Choices>;

const KeyName = z
  .string()
  .regex(
    /^(Escape|Tab|BTab|Enter|BSpace|DC|Up|Down|Left|Right|Home|End|PageUp|PageDown|C-[a-z])$/,
    "is not a known key",
  );

export const KeysBody = z.object({
  text: z.string().max(10_000).optional().describe("Typed as it is, before the keys"),
  keys: z.array(KeyName).max(50).optional(),
});
export type KeysBody = z.infer<typeof KeysBody>;
