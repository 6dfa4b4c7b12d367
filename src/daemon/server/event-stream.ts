import type { WebSocket } from "ws";
import { z } from "zod";
import { PAGE_SIZE } from "../../core/live/live-timeline.ts";
import { changesBetween } from "../../features/history/saved-timeline.ts";
import { onBeat } from "../../platform/async.ts";
import { parseJson } from "../../platform/files.ts";
import { BUILD } from "../../protocol/build.ts";
import { CLOSE_REVOKED, HEARTBEAT_MS, PROTOCOL, sessionOf } from "../../protocol/events.ts";
import type {
  Change,
  ClientFrame,
  HistoryChange,
  LimitsChange,
  MachinesChange,
  Snapshot,
  TerminalOutput,
  TerminalWish,
} from "../../protocol/events.ts";
import type { Timeline } from "../../protocol/item.ts";
import type { Credential } from "../access/access.ts";
import { LIMITS } from "./limits.ts";
import type { Services } from "./services.ts";

const Frame: z.ZodType<ClientFrame> = z.discriminatedUnion("type", [
  z.object({ type: z.literal("watch"), sessionIds: z.array(z.string()).max(100) }),
  z.object({ type: z.literal("visible"), sessionId: z.string().nullable() }),
  z.object({
    type: z.literal("terminal"),
    sessionId: z.string().nullable(),
    shell: z.boolean().optional(),
    size: z.object({ columns: z.int().min(20).max(400), rows: z.int().min(5).max(200) }).optional(),
  }),
]);

/** One client's WebSocket: a snapshot, then the changes that it may see and has asked for, numbered. */
export class EventStream {
  readonly #socket: WebSocket;
  readonly #credential: Credential;
  readonly #services: Services;
  #seq = 0;
  /** The snapshot's size is added to this limit, or a slow client could never get past a large snapshot. */
  #mostUnread = LIMITS.backlogBytes;
  /** Undefined until the client narrows it. */
  #watched: Set<string> | undefined;
  /** The newest page that was sent of each watched saved session, and whether its file changed since reading began. */
  readonly #saved = new Map<string, { page?: Timeline; isReading?: boolean; isStale?: boolean }>();
  #terminal: { wish: TerminalWish; pid?: number; stops: ((() => void) | undefined)[] } | undefined;

  constructor(socket: WebSocket, credential: Credential, services: Services) {
    this.#socket = socket;
    this.#credential = credential;
    this.#services = services;
  }

  /** The snapshot and the subscription are one step, so that no change can fall between them. */
  open(epoch: string): void {
    const { core, catalog, access, history } = this.#services;
    const visible = <T extends { sessionId: string }>(list: T[]): T[] =>
      list.filter(({ sessionId }) => this.#maySee(sessionId));
    const { sessions, requests, messages } = catalog.snapshot();
    const machines = this.#credential.kind === "launch" ? [] : this.#services.machines.describe();
    const limits = this.#credential.kind === "launch" ? [] : this.#services.limits.known();
    const head = { type: "snapshot", protocol: PROTOCOL, epoch, seq: this.#seq, build: BUILD } as const;
    const snapshot: Snapshot = {
      ...head,
      machines: machines.length > 0 ? machines : undefined,
      limits: limits.length > 0 ? limits : undefined,
      sessions: visible(sessions),
      requests: visible(requests),
      messages: visible(messages),
      tasks: visible(this.#services.tasks.list()),
    };
    this.#socket.send(JSON.stringify(snapshot));
    this.#mostUnread += this.#socket.bufferedAmount;

    const stops = [
      onBeat(HEARTBEAT_MS, () => this.#send({ type: "heartbeat" })),
      core.hub.subscribe((change) => this.#pass(change)),
      history.indexing.subscribe((change) => this.#credential.kind !== "launch" && this.#send(change)),
      this.#services.machines.subscribe((change) => this.#credential.kind !== "launch" && this.#send(change)),
      this.#services.limits.subscribe((change) => this.#credential.kind !== "launch" && this.#send(change)),
      access.onRevoke((deviceId) => {
        if (this.#credential.kind === "device" && this.#credential.deviceId === deviceId)
          this.#socket.close(CLOSE_REVOKED, "revoked");
      }),
    ];
    this.#socket.on("message", (data: Buffer) => this.#receive(Frame.safeParse(parseJson(data.toString())).data));
    this.#socket.on("close", () => {
      for (const stop of stops) stop();
      this.#showTerminal({ sessionId: null });
      this.#setVisible(null);
    });
  }

  #pass(change: Change): void {
    const sessionId = sessionOf(change);
    const isTimeline = change.type === "timeline" || change.type.startsWith("item.");
    if (!this.#maySee(sessionId) || (isTimeline && this.#watched?.has(sessionId) === false)) return;
    this.#send(change);
    if (change.type !== "session") return;
    const { wish, pid } = this.#terminal ?? {};
    if (sessionId === wish?.sessionId && !wish.shell && change.session.pid !== pid) this.#showTerminal(wish);
    if (change.session.state !== "saved") return void this.#saved.delete(sessionId);
    // Its file has changed, or what was only streamed has gone with the agent, and so has its token.
    if (this.#watched?.has(sessionId)) void this.#sendTimeline(sessionId);
    if (this.#credential.kind === "launch" && this.#credential.sessionId === sessionId)
      this.#socket.close(CLOSE_REVOKED, "ended");
  }

  #receive(frame: ClientFrame | undefined): void {
    if (this.#socket.readyState !== this.#socket.OPEN) return;
    if (frame?.type === "terminal" && this.#credential.kind !== "launch") this.#showTerminal(frame);
    if (frame?.type === "visible") this.#setVisible(frame.sessionId);
    if (frame?.type !== "watch") return;
    const before = this.#watched;
    this.#watched = new Set(frame.sessionIds.filter((id) => this.#maySee(id)));
    for (const id of this.#saved.keys()) if (!this.#watched.has(id)) this.#saved.delete(id);
    for (const id of this.#watched) if (!before?.has(id)) void this.#sendTimeline(id);
  }

  async #sendTimeline(sessionId: string): Promise<void> {
    const { catalog, lifecycle, core } = this.#services;
    const saved = this.#saved.get(sessionId) ?? {};
    this.#saved.set(sessionId, Object.assign(saved, { isStale: true }));
    while (saved.isStale && !saved.isReading && !lifecycle.get(sessionId) && core.records.table.find(sessionId)) {
      Object.assign(saved, { isStale: false, isReading: true });
      const page = await Promise.resolve(catalog.items(sessionId, { limit: PAGE_SIZE })).finally(
        () => (saved.isReading = false),
      );
      // It may have come to life while its file was read.
      if (lifecycle.get(sessionId) || this.#saved.get(sessionId) !== saved) break;
      for (const change of changesBetween(saved.page, page)) this.#send({ ...change, sessionId });
      saved.page = page;
    }
    const live = lifecycle.get(sessionId);
    if (!live) return;
    this.#saved.delete(sessionId);
    this.#send({ type: "timeline", sessionId, ...live.newestPage() });
  }

  #showTerminal(wish: TerminalWish): void {
    const { sessionId, shell, size } = wish;
    for (const stop of this.#terminal?.stops ?? []) stop?.();
    if (sessionId === null) return (this.#terminal = undefined);
    const show = (output: Pick<TerminalOutput, "data">): void =>
      this.#send({ type: "terminal", sessionId, shell, ...output });
    if (shell) return void (this.#terminal = { wish, stops: [this.#services.shells.watch(sessionId, size, show)] });
    const { pid, terminal } = this.#services.lifecycle.get(sessionId)?.running.hosted ?? {};
    this.#terminal = { wish, pid, stops: [size && terminal?.size.fit(size, true), terminal?.mirror.add(show)] };
  }

  #setVisible(sessionId: string | null): void {
    if (this.#credential.kind === "device")
      this.#services.notifier.presence.report(this, this.#credential.deviceId, sessionId);
  }

  #maySee(sessionId: string): boolean {
    return this.#services.access.mayReach(this.#credential, sessionId);
  }

  #send(frame: Change | HistoryChange | LimitsChange | MachinesChange | TerminalOutput | { type: "heartbeat" }): void {
    if (this.#socket.bufferedAmount > this.#mostUnread) this.#socket.terminate();
    if (this.#socket.readyState === this.#socket.OPEN)
      this.#socket.send(JSON.stringify({ ...frame, seq: ++this.#seq }));
  }
}
