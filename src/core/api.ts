// All that a feature may import from the core. The linter checks it.
import type { Core } from "./core.ts";
import type { Lifecycle } from "./sessions/lifecycle.ts";
import type { LiveView } from "./live/live-session.ts";

/**
 * The one interface between a feature and the core. Each call is whole by itself: a message that is enqueued is stored,
 * announced and sent when its time comes, and a hold that is released lets the queue go on.
 */
export interface CoreApi extends Pick<
  Core,
  "home" | "config" | "log" | "clock" | "db" | "hub" | "agents" | "environments" | "records"
> {
  accounts: Pick<Core["accounts"], "get" | "projects" | "namesOf" | "homes" | "nameOfHome" | "ownerOf" | "onChange">;
  limitNews: Pick<Core["limitNews"], "subscribe">;
  locks: Pick<Core["locks"], "withLock">;
  creation: Pick<
    Core["creation"],
    "plan" | "planAgain" | "planFork" | "create" | "countAlso" | "modeUnder" | "environmentFor"
  >;
  sessions: Pick<
    Core["sessions"],
    "start" | "resume" | "send" | "close" | "closeIdle" | "prepareRestart" | "launchAsBefore" | "environmentOf"
  >;
  lifecycle: Pick<Lifecycle, "launch" | "afterEnd" | "driveRunsWith" | "isLaunched"> & {
    get(sessionId: string): LiveView | undefined;
    all(): LiveView[];
    retake(sessionId: string): Promise<LiveView | undefined>;
  };
  controls: Pick<Core["controls"], "interrupt" | "answer">;
  resets: Omit<Core["resets"], "start" | "release">;
  schedule: Pick<Core["schedule"], "isExpecting">;
  queue: Pick<
    Core["queue"],
    "enqueue" | "cancel" | "cancelIfWaiting" | "hold" | "release" | "releaseAll" | "heldBy" | "holdsOf"
  >;
  outbox: Pick<Core["outbox"], "find" | "unsettled" | "hasPending" | "hasHeld">;
  turns: Pick<Core["turns"], "of" | "find" | "textsOf" | "prepareWith" | "addCost">;
  notes: Core["notes"];
  outcomes: Pick<Core["outcomes"], "now" | "itemsOf" | "itemsSince">;
  unread: Pick<Core["unread"], "markRead">;
  inbox: Pick<Core["inbox"], "list" | "sessionOf" | "raise">;
  catalog: Pick<
    Core["catalog"],
    "session" | "list" | "items" | "isLive" | "isAtWork" | "noteChanges" | "locate" | "snapshot"
  >;
  toolbox: Pick<Core["toolbox"], "lend">;
  providers: Pick<Core["providers"], "withdraw">;
}

export type { FoundAgent } from "./agents/agents.ts";
export { callingAgent, UNFOLLOWED } from "./tools/calling-agent.ts";
export type { ListQuery } from "./sessions/catalog.ts";
export type { Planned } from "./sessions/creation.ts";
export { tooMany } from "./sessions/creation.ts";
export { homeVariablesOf, inHomeOf } from "./environment/home-variables.ts";
export type { LimitChoice } from "./limits/question.ts";
export type { Wait } from "./limits/wait.ts";
export { outputPaths } from "./hosts/process.ts";
export { isThere, KeptCopy } from "./sessions/kept-copy.ts";
export type { Matches } from "./sessions/searched.ts";
export { modeToKeep } from "./sessions/launch-policy.ts";
export type { RunContext } from "./live/running.ts";
export type { LiveView } from "./live/live-session.ts";
export { readMessage } from "./queue/message-text.ts";
export { earlierCursor, parseEarlier } from "./sessions/moved-timeline.ts";
export { projectEntries } from "./accounts/choice.ts";
export { modeForChild, normalSettings, settingsFor, staysReadOnly } from "./sessions/modes.ts";
export { OtherProvider, PROVIDER } from "./environment/providers.ts";
export { asFirstPrompt, firstPromptIn, lastMessageIn, missingOf, savedSession } from "./sessions/records.ts";
export type { Caller } from "./tools/toolbox.ts";
export type { MessageRecord } from "./store/messages.ts";
export type { Note } from "./store/notes.ts";
export { NO_LABELS } from "./store/session-record.ts";
export { SessionTable } from "./store/sessions.ts";
export type { SessionRecord, StoredLabels, StoredMove } from "./store/session-record.ts";
export type { FoundConversation } from "./store/session-files.ts";
export { HANDOVER } from "./store/notes.ts";
