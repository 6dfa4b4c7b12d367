import { z } from "zod";
import { Alarm, Serial } from "../../platform/async.ts";
import type { Env } from "../../platform/home.ts";
import type { Choices, Settings } from "../../protocol/session.ts";
import type { Driver, DriverContext, OutgoingMessage, SendResult } from "../adapter.ts";
import type { Guest, GuestSupport } from "../facets.ts";
import { notOurTerminal } from "../shared/requests.ts";
import { listChoices } from "./commands.ts";
import { sharedSocket } from "./paths.ts";
import { outcomeOf, Rpc } from "./rpc.ts";
import { MODES } from "./settings.ts";
import { Thread } from "./thread.ts";
import { isConversation, loadedThreads, readThread } from "./threads.ts";

const LOOK_EVERY_MS = 2000;
const OfThread = z.object({ threadId: z.string(), status: z.object({ type: z.string() }).optional() });
const Diagnostics = z.object({ process: z.object({ id: z.number() }) });

/**
 * Codex's hooks would need the user's trust and would hide its prompts. Its shared daemon takes a second client as it is.
 * A Codex that is started with `-c` or `--no-daemon` does not use that daemon, and so is not seen.
 */
export const codexGuests: GuestSupport = {
  install: () =>
    "Nothing to write: CodeTap joins the daemon that Codex sessions share. Requests and messages work from afar.",
  uninstall: () => undefined,
  watch: watchSharedDaemon,
  drive: (context) => new GuestDriver(context),
};

/** A thread is reported from its first turn on; before that it cannot be joined without changing it. */
function watchSharedDaemon(env: Env, found: (guest: Guest) => void): () => void {
  let rpc: Rpc | undefined;
  let stopped = false;
  const again = new Alarm(() => void connect().catch(() => again.set(LOOK_EVERY_MS)));
  const report = async (id: string): Promise<void> => {
    if (!rpc) return;
    const [thread, about] = await Promise.all([readThread(rpc, id), rpc.call("server/diagnostics", {})]);
    if (isConversation(thread) && (thread.preview || thread.status.type === "active")) {
      found({
        conversationId: id,
        cwd: thread.cwd,
        pid: Diagnostics.parse(about).process.id,
        socket: sharedSocket(env),
      });
    }
  };
  const connect = async (): Promise<void> => {
    rpc?.close();
    rpc = await Rpc.open(sharedSocket(env), {
      message(method, params) {
        const event = method === "thread/status/changed" && OfThread.safeParse(params).data;
        if (event && event.status?.type === "active") report(event.threadId).catch(() => undefined);
      },
      closed: () => again.set(LOOK_EVERY_MS),
    });
    if (stopped) return rpc.close();
    await Promise.allSettled((await loadedThreads(rpc)).map(report));
  };
  again.set(0);
  return () => {
    stopped = true;
    again.stop();
    rpc?.close();
  };
}

/** Subscribes only while the thread works: a subscriber would keep it loaded after its terminal has quit. */
class GuestDriver implements Driver {
  readonly takesMessages = true;
  readonly #context: DriverContext;
  readonly #steps = new Serial();
  #link: { rpc: Rpc; thread: Thread } | undefined;
  #subscribed = false;
  #released = false;

  constructor(context: DriverContext) {
    this.#context = context;
    this.#step(() => this.#connect());
  }

  refresh(): void {
    if (!this.#link) return;
    const { state } = this.#link.thread;
    this.#context.emit({ type: "state", ...state });
    if (this.#subscribed !== this.#isWorking) this.#step(() => this.#subscribe());
  }

  async send(message: OutgoingMessage): Promise<SendResult> {
    // Its terminal could not be moved to another thread.
    if (message.as === "command" || !this.#link) throw notOurTerminal();
    const { thread } = this.#link;
    message.commit();
    return outcomeOf(() => thread.send(message));
  }

  async interrupt(): Promise<void> {
    await this.#steps.run(() => this.#link?.thread.interrupt());
  }

  async configure(settings: Settings): Promise<void> {
    await this.#link?.thread.configure(settings);
    this.#step(() => this.#join());
  }

  async choices(): Promise<Choices> {
    const models = this.#link ? (await listChoices(this.#link.rpc, this.#context.launch.cwd)).models : [];
    return { models, modes: MODES, commands: [] };
  }

  release(): void {
    this.#released = true;
    this.#link?.rpc.close();
  }

  get #isWorking(): boolean {
    return this.#link?.thread.hasWork ?? false;
  }

  async #connect(): Promise<void> {
    const { emit, launch } = this.#context;
    const id = this.#context.conversationId() ?? "";
    const rpc = await Rpc.open(launch.socket, {
      message: (method, params, requestId) => {
        if (method === "thread/closed" && OfThread.safeParse(params).data?.threadId === id) emit({ type: "ended" });
        else this.#link?.thread.receive(method, params, requestId);
      },
      closed: () => emit({ type: "ended" }),
    });
    this.#link = { rpc, thread: new Thread(rpc, id, this.#context, () => this.refresh()) };
    if (this.#released) rpc.close();
    // Joining a thread that has gone would load it again.
    else if ((await loadedThreads(rpc)).includes(id)) await this.#join();
    else emit({ type: "ended" });
  }

  async #join(): Promise<void> {
    this.#subscribed = true;
    await this.#link?.thread.join();
  }

  async #subscribe(): Promise<void> {
    if (this.#subscribed === this.#isWorking) return;
    if (this.#isWorking) return this.#join();
    this.#subscribed = false;
    await this.#link?.rpc.call("thread/unsubscribe", { threadId: this.#link.thread.id });
  }

  #step(step: () => Promise<void>): void {
    this.#steps.run(step).then(
      () => this.refresh(),
      () =>
        this.#context.emit({ type: "ended", failure: "CodeTap lost its connection to it. It may still be running." }),
    );
  }
}
