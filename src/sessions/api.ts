// All that a feature may import from the core. The linter checks it.
import type { Core } from "./core.ts";
import type { Lifecycle } from "./lifecycle.ts";
import type { LiveView } from "./live-session.ts";

/**
 * The one interface between a feature and the core. Each call is whole by itself: a message that is enqueued is stored,
 * announced and sent when its time comes, and a hold that is released lets the queue go on.
 */
export interface CoreApi extends Pick<
  Core,
  "home" | "config" | "log" | "clock" | "db" | "hub" | "agents" | "environments" | "records"
> {
  locks: Pick<Core["locks"], "withLock">;
  creation: Pick<Core["creation"], "plan" | "planAgain" | "create" | "countAlso" | "modeUnder" | "environmentFor">;
  sessions: Pick<Core["sessions"], "start" | "resume" | "send" | "close" | "closeIdle" | "prepareRestart">;
  lifecycle: Pick<Lifecycle, "launch" | "afterEnd" | "driveRunsWith" | "isLaunched"> & {
    get(sessionId: string): LiveView | undefined;
    all(): LiveView[];
    retake(sessionId: string): Promise<LiveView | undefined>;
  };
  controls: Pick<Core["controls"], "interrupt">;
  queue: Pick<Core["queue"], "enqueue" | "cancel" | "cancelIfWaiting" | "hold" | "release" | "heldBy">;
  outbox: Pick<Core["outbox"], "find" | "unsettled" | "hasPending">;
  turns: Pick<Core["turns"], "textsOf">;
  outcomes: Pick<Core["outcomes"], "now" | "itemsOf">;
  inbox: Pick<Core["inbox"], "list" | "sessionOf" | "raise">;
  catalog: Pick<Core["catalog"], "session" | "list" | "items" | "isLive">;
  toolbox: Pick<Core["toolbox"], "lend">;
  providers: Pick<Core["providers"], "withdraw">;
}

export type { FoundAgent } from "./agents.ts";
export { callingAgent, UNFOLLOWED } from "./calling-agent.ts";
export type { ListQuery } from "./catalog.ts";
export type { Planned } from "./creation.ts";
export { tooMany } from "./creation.ts";
export { homeVariablesOf, inHomeOf } from "./home-variables.ts";
export { outputPaths } from "./hosts/process.ts";
export { isThere, KeptCopy } from "./kept-copy.ts";
export { modeToKeep } from "./launch-policy.ts";
export type { LiveView, RunContext } from "./live-session.ts";
export { readMessage } from "./message-text.ts";
export { normalSettings, settingsFor, staysReadOnly } from "./modes.ts";
export { OtherProvider } from "./providers.ts";
export { asFirstPrompt, missingOf, savedSession } from "./records.ts";
export type { Caller } from "./toolbox.ts";
export type { MessageRecord } from "../store/messages.ts";
export { NO_LABELS } from "../store/sessions.ts";
export type { FoundConversation, SessionRecord, SessionTable, StoredLabels } from "../store/sessions.ts";
