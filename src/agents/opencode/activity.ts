import { z } from "zod";
import { poll } from "../../platform/async.ts";
import { readOnly } from "../../platform/sqlite/database.ts";
import type { AgentRequest, AgentState, DriverContext } from "../adapter.ts";
import { listOf, maybe, maybeNumber, maybeString, parse, stringField } from "../conversation/lenient.ts";
import { MessageInfo, ModelError, newId, type Part, partsIn, sessionIn } from "./database.ts";
import { endingOfUnsaved, limitMark, LONGEST_RETRY_MS } from "./ends.ts";
import { isAllowedByMode, readExchange } from "./exchange.ts";
import { SAME_FAULT_MS } from "./faults.ts";
import { storeOf } from "./launch.ts";
import { approvalOf, Permission, questionOf, Questions } from "./requests.ts";
import type { Server, ServerEvent } from "./server.ts";

const FIRST_PAUSE_MS = 5000;
const BEGIN_MS = 20_000;

const Status = z.object({
  type: z.string(),
  message: maybeString,
  attempt: maybeNumber,
  /** When it tries again. */
  next: maybeNumber,
  /** What OpenCode offers at a limit of one of its own plans. */
  action: maybe(z.object({ reason: z.string() })),
});
type Status = z.infer<typeof Status>;
const Memory = z.object({ faultHeardAt: z.number() });
const Reply = MessageInfo.extend({ id: z.string() });
const Streamed = z.object({ id: z.string(), type: z.enum(["text", "reasoning"]), messageID: z.string() });

/** What the server does and asks in one conversation. It loads the state once, and then follows the events. */
export class Activity {
  readonly id: string;
  readonly #server: Server;
  readonly #context: DriverContext;
  #statuses: Record<string, Status> = {};
  readonly #permissions = new Map<string, Permission>();
  readonly #cards = new Map<string, AgentRequest & { sessionId: string }>();
  /** The parts that stream, of which we have heard the start. */
  readonly #streams = new Map<string, "assistant" | "thinking">();
  /** The reply that is being written. After a stop, the server calls itself idle before that is saved. */
  #reply: z.infer<typeof Reply> | undefined;
  /** A prompt is on its way, and the server has not begun to work on it. */
  #isExpected = false;
  #hasFailed = false;
  #stoppedAtLimit = false;

  constructor(server: Server, context: DriverContext, id: string) {
    this.#server = server;
    this.#context = context;
    this.id = id;
  }

  get state(): Pick<AgentState, "activity" | "requests" | "trouble"> {
    const status = this.#statuses[this.id];
    const isBusy = status !== undefined || this.#isExpected || this.#reply !== undefined;
    this.#describeNew();
    return { activity: isBusy ? "busy" : "idle", requests: [...this.#cards.values()], trouble: status?.message };
  }

  async load(): Promise<void> {
    const paths = ["/session/status", "/permission", "/question", `/session/${this.id}/message?limit=5`];
    const [statuses, permissions, questions, messages] = await Promise.all(paths.map((path) => this.#server.get(path)));
    this.#statuses = z.record(z.string(), Status).parse(statuses);
    for (const request of listOf(Permission).parse(permissions)) this.#permissions.set(request.id, request);
    for (const request of listOf(Questions).parse(questions)) this.#show(request, questionOf(this.#server, request));
    const replies = listOf(z.object({ info: Reply })).parse(messages);
    // An idle server may list a reply that a dead one left unfinished. That reply is not being written.
    if (this.#statuses[this.id]) for (const { info } of replies) this.#noteReply(info);
    this.#stopAtLimit();
    this.#dropOrphans();
  }

  /** Says whether the state or the conversation may have changed. */
  receive({ type, properties }: ServerEvent): boolean {
    const sessionId = stringField(properties, "sessionID") ?? "";
    const isOwn = sessionId === this.id;
    switch (type) {
      case "message.part.delta": {
        const [id = "", delta = ""] = [stringField(properties, "partID"), stringField(properties, "delta")];
        const kind = this.#streams.get(id);
        if (kind) this.#context.emit({ type: "text", id, kind, delta });
        return false;
      }
      case "message.part.updated": {
        const part = parse(Streamed, properties.part);
        if (part && part.messageID === this.#reply?.id && !this.#reply.summary)
          this.#streams.set(part.id, part.type === "text" ? "assistant" : "thinking");
        // The parts of a prompt come one by one, and the status that follows tells of them all.
        return !isOwn || this.#reply !== undefined || stringField(properties.part, "type") === "tool";
      }
      case "message.updated":
        if (isOwn) this.#noteReply(parse(Reply, properties.info));
        return stringField(properties.info, "role") === "assistant";
      case "session.status":
        this.#noteStatus(sessionId, parse(Status, properties.status));
        return true;
      case "session.error":
        if (isOwn) this.#noteError(parse(ModelError, properties.error));
        return true;
      case "permission.asked": {
        const request = parse(Permission, properties);
        if (request) this.#permissions.set(request.id, request);
        return true;
      }
      case "question.asked": {
        const request = parse(Questions, properties);
        if (request) this.#show(request, questionOf(this.#server, request));
        return true;
      }
      case "permission.replied":
      case "question.replied":
      case "question.rejected":
        for (const open of [this.#permissions, this.#cards]) open.delete(stringField(properties, "requestID") ?? "");
        return true;
      default:
        return type === "session.updated" || type === "message.removed";
    }
  }

  /** Call it once the conversation has been read, so that the fault finds its turn. */
  tellMissedFault(): void {
    const fault = readExchange(this.#context.launch.folder, "fault");
    const heardAt = parse(Memory, this.#context.memory)?.faultHeardAt ?? 0;
    if (fault?.sessionId !== this.id || fault.at < heardAt + SAME_FAULT_MS) return;
    this.#context.emit({ type: "turn-ended", end: { ...endingOfUnsaved(fault.text), at: fault.at } });
  }

  expectWork(isExpected: boolean): void {
    this.#isExpected = isExpected;
    this.#hasFailed = false;
  }

  async interrupt(): Promise<void> {
    // Until the server has begun a prompt, there is nothing that it could stop.
    await poll(() => !this.#isExpected, BEGIN_MS);
    this.#isExpected = false;
    await this.#server.post(`/session/${this.id}/abort`);
  }

  /** Allows the open requests that a new mode covers. The plugin in the server sees only new ones. */
  async applyMode(): Promise<void> {
    const covered = [...this.#permissions.values()].filter((one) => isAllowedByMode(this.#context.launch.folder, one));
    await Promise.allSettled(covered.map(({ id }) => this.#server.post(`/permission/${id}/reply`, { reply: "once" })));
  }

  #noteReply(info: z.infer<typeof Reply> | undefined): void {
    if (info?.role !== "assistant") return;
    if (info.time.completed === undefined) this.#reply = info;
    else if (info.id === this.#reply?.id) {
      this.#reply = undefined;
      this.#streams.clear();
    }
  }

  #noteStatus(sessionId: string, status: Status | undefined): void {
    // A stop between two tries leaves no sign in the reply.
    const wasStopped = sessionId === this.id && this.#statuses[this.id]?.type === "retry" && status?.type === "idle";
    if (wasStopped && !this.#stoppedAtLimit)
      this.#context.emit({ type: "turn-ended", end: { outcome: "interrupted", at: Date.now() } });
    if (status && status.type !== "idle") this.#statuses[sessionId] = status;
    else delete this.#statuses[sessionId];
    if (sessionId === this.id && status?.type === "busy") {
      this.expectWork(false);
      this.#stoppedAtLimit = false;
    }
    this.#stopAtLimit();
    this.#dropOrphans();
  }

  /** Handles the errors that are not saved with a reply. The server can report one fault twice, first in plain words. */
  #noteError(error: ModelError | undefined): void {
    if (error?.name !== "UnknownError") return;
    const isTold = this.#hasFailed;
    [this.#isExpected, this.#hasFailed] = [false, true];
    // A fault of the server itself leaves its reply unfinished.
    if (!this.#statuses[this.id] || error.data.message?.startsWith("Agent not found")) this.#reply = undefined;
    const end = { ...endingOfUnsaved(error.data.message ?? ""), at: Date.now() };
    if (!isTold) this.#context.emit({ type: "turn-ended", end });
    this.#context.remember({ faultHeardAt: end.at });
  }

  #stopAtLimit(): void {
    const { message = "", attempt = 0, next = 0, action } = this.#statuses[this.id] ?? {};
    // With no reset in the model's answer, `next` is only OpenCode's first short pause.
    const [messageID, isFar] = [this.#reply?.id, next - Date.now() > (action ? FIRST_PAUSE_MS : LONGEST_RETRY_MS)];
    if (!(isFar || action) || !messageID || this.#stoppedAtLimit) return;
    this.#stoppedAtLimit = true;
    const part = {
      ...limitMark(message, attempt, isFar ? next : undefined),
      id: newId("prt"),
      messageID,
      sessionID: this.id,
    };
    // If this fails, OpenCode waits by itself, and the session says why.
    this.#server
      .call("PATCH", `/session/${this.id}/message/${messageID}/part/${part.id}`, part)
      .then(() => this.interrupt())
      .catch(() => undefined);
  }

  /** A stop can leave a request listed, and its dialog open, though nothing waits for the answer. */
  #dropOrphans(): void {
    for (const { id, sessionID } of this.#permissions.values())
      if (!this.#statuses[sessionID]) this.#drop(id, `/permission/${id}/reply`);
    for (const { key, kind, sessionId } of this.#cards.values())
      if (kind === "question" && !this.#statuses[sessionId]) this.#drop(key, `/question/${key}/reject`);
  }

  #drop(id: string, path: string): void {
    for (const open of [this.#permissions, this.#cards]) open.delete(id);
    this.#server.post(path, { reply: "reject" }).catch(() => undefined);
  }

  /** A request names its call, whose arguments may be saved a moment later. */
  #describeNew(): void {
    for (const request of this.#permissions.values()) {
      if (this.#cards.has(request.id) || isAllowedByMode(this.#context.launch.folder, request)) continue;
      const part = this.#partOf(request);
      if (part?.state?.status !== "pending")
        this.#show(
          request,
          approvalOf(this.#server, request, part, () => this.#permissionsOf(request.sessionID) > 1),
        );
    }
  }

  #permissionsOf(sessionId: string): number {
    return [...this.#permissions.values()].filter(({ sessionID }) => sessionID === sessionId).length;
  }

  #partOf({ tool }: Permission): Part | undefined {
    const parts = tool && readOnly(storeOf(this.#context.launch).database, (db) => partsIn(db, tool.messageID));
    return parts?.find(({ callID }) => callID === tool?.callID);
  }

  #show({ sessionID: sessionId }: Permission | Questions, card: AgentRequest): void {
    const { database } = storeOf(this.#context.launch);
    const other = sessionId === this.id ? undefined : readOnly(database, (db) => sessionIn(db, sessionId));
    this.#cards.set(card.key, { ...card, sessionId, subagent: other?.title.replace(/ \(@.+ subagent\)$/, "") });
  }
}
