// A relay process is the agent's only client, and keeps a numbered log. Any daemon reads the same items and requests
// from that log.
import { basename } from "node:path";
import { Alarm, Serial } from "../../platform/async.ts";
import { isAlive } from "../../platform/processes.ts";
import { randomHex } from "../../platform/secrets.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import type { Choices, Settings } from "../../protocol/session.ts";
import type { AgentEvent, AgentRequest, Driver, DriverContext, MessageContent, OutgoingMessage } from "../adapter.ts";
import type { SendResult, Unfinished } from "../adapter.ts";
import { unfinishedWork } from "../shared/background.ts";
import { TRUST_DECLINED } from "../shared/failures.ts";
import { ALLOW, alreadyAnswered } from "../shared/requests.ts";
import { AcpClient } from "./client.ts";
import { gone, RelayLink } from "./link.ts";
import { ALLOWS_ALL, choicesOf, settingsOf } from "./options.ts";
import type { Profile } from "./profile.ts";
import { commandOf, promptOf } from "./prompt.ts";
import { type AnswerNote, LogReader, type Purpose } from "./reader.ts";
import type { Response } from "./requests.ts";
import { failedCallSince } from "./retries.ts";
import { isTrusted, trustRequest } from "./trust.ts";
import { unheard } from "./unheard.ts";

const RELAY_MS = 30_000;
/**
 * Only a pause marks the end of text that comes between turns. During a turn, a pause may mean that a model call has
 * failed.
 */
const PAUSE_MS = 1000;
/** The protocol cannot tell of a new conversation or of an end, so CodeTap does these itself. */
const CLEAR = ["clear", "new", "reset"];
const QUIT = ["quit", "exit"];
const OUR_COMMANDS = [
  { name: "clear", description: "Begin a new conversation" },
  { name: "quit", description: "End the session" },
];

export class AcpDriver implements Driver {
  readonly takesMessages = true;
  readonly #profile: Profile;
  readonly #context: DriverContext;
  readonly #link: RelayLink;
  readonly #reader: LogReader;
  readonly #client: AcpClient;
  readonly #changes = new Serial();
  readonly #pause = new Alarm(() => (this.#reader.items.isInTurn ? this.#lookForRetry() : this.#saveText()));
  /** The events of the entries that are being read. They follow the state that they lead to. */
  #events: AgentEvent[] = [];
  #phase: "new" | "reading" | "following" = "new";
  #isTrusted: boolean;
  #isGettingReady = false;
  /** CodeTap allows every request. This is `yolo` for an agent whose own modes we do not know. */
  #allowsAll: boolean;
  #told = { settings: "", state: "" };

  constructor(profile: Profile, context: DriverContext) {
    const { launch } = context;
    this.#profile = profile;
    this.#context = context;
    this.#isTrusted = launch.trust || context.memory === "trusted" || isTrusted(profile, launch);
    this.#allowsAll = !profile.modes && launch.settings.permissionMode === ALLOWS_ALL;
    this.#reader = new LogReader(profile, launch, (event) => this.#events.push(event));
    this.#link = new RelayLink(launch, {
      entry: (entry) => {
        this.#reader.read(entry);
        if (this.#phase === "following") this.#report();
      },
      connected: () => this.#goOn(),
      lost: () => this.#saveText(),
    });
    this.#client = new AcpClient(profile, launch, this.#link, this.#reader);
  }

  /** The first call reads the log, which may say that the agent has ended. */
  refresh(): void {
    if (this.#phase !== "new") return;
    this.#phase = "reading";
    this.#link.readLog();
    this.#link.connect();
    this.#tellConversation();
    this.#events = unheard(this.#events, this.#context.conversation());
    // The ends of earlier turns must be heard before the agent looks idle, or a turn would seem to have none.
    this.#tellEvents();
    this.#phase = "following";
    if (isAlive(this.#context.pid)) this.#report();
    else this.#saveText();
  }

  async send(message: OutgoingMessage): Promise<SendResult> {
    const reader = this.#reader;
    await this.#changes.run(() => this.#connection());
    if (reader.items.isInTurn || !reader.isReady) return { outcome: "blocked", reason: "Waiting for the turn to end" };
    const command = commandOf(message) ?? "";
    const { agent, sessionId } = reader.memory;
    const { prompt, shown } = promptOf(message, agent?.agentCapabilities?.promptCapabilities?.image === true);
    this.#saveText();
    message.commit();
    // No message is sent while the core has something left to store.
    this.#client.keep();
    if (QUIT.includes(command)) setImmediate(() => this.#context.emit({ type: "ended", choice: "It was quit." }));
    if (CLEAR.includes(command)) return this.#clear();
    if (QUIT.includes(command)) return { outcome: "accepted" };
    const [key, note] = [randomHex(8), { to: "prompt", ...shown } satisfies Purpose];
    this.#link.order({ type: "call", key, method: "session/prompt", params: { sessionId, prompt }, note });
    const isTaken = await this.#link.until((entry) => entry?.type === "called" && entry.key === key, RELAY_MS);
    return { outcome: isTaken ? "accepted" : "typed" };
  }

  /** The relay logs each prompt before the agent has it. */
  async hasMissed(_: MessageContent, sentAt: number): Promise<boolean> {
    return this.#link.isConnected && this.#reader.promptedAt < sentAt;
  }

  async interrupt(): Promise<void> {
    const { memory, items, cards } = this.#reader;
    if (!memory.sessionId || (!items.isInTurn && cards.size === 0)) return;
    await this.#connection();
    this.#link.order({ type: "cancel", sessionId: memory.sessionId });
    if (await this.#link.until(() => !items.isInTurn && cards.size === 0, RELAY_MS)) return;
    throw new CodeTapError("agent_failed", `${this.#profile.displayName} does not stop. Close the session to end it.`);
  }

  configure(settings: Settings): Promise<void> {
    return this.#changes.run(async () => {
      await this.#connection();
      if (!this.#reader.isReady) throw new CodeTapError("conflict", "The agent is still starting. Try again then.");
      await this.#client.set(settings);
      if (settings.permissionMode) this.#allowsAll = !this.#profile.modes && settings.permissionMode === ALLOWS_ALL;
      this.#report();
    });
  }

  async choices(): Promise<Choices> {
    const { options, commands } = this.#reader.memory;
    const own = commands.filter(({ name }) => ![...CLEAR, ...QUIT].includes(name));
    return { ...choicesOf(this.#profile, options), commands: [...own, ...OUR_COMMANDS] };
  }

  unfinished(): Promise<Unfinished> {
    return unfinishedWork(this.#context, undefined);
  }

  release(): void {
    this.#pause.stop();
    this.#link.release();
  }

  #goOn(): void {
    this.#report();
    if (this.#reader.isReady || this.#isGettingReady || !this.#link.isConnected || !this.#mayStart) return;
    this.#isGettingReady = true;
    const resume = this.#context.conversationId()?.replace(/@[0-9a-f]+$/, "");
    void this.#changes
      .run(() => this.#client.makeReady(resume))
      .then(
        () => this.#report(),
        // The agent must not go on in a mode or with a model that nobody chose. If the relay has gone, the host reports
        // that.
        (error: unknown) => this.#link.isConnected && this.#context.emit({ type: "ended", failure: messageOf(error) }),
      )
      .finally(() => (this.#isGettingReady = false));
  }

  get #mayStart(): boolean {
    return this.#isTrusted || this.#link.last > 0;
  }

  async #clear(): Promise<SendResult> {
    const opened = this.#changes.run(() => this.#client.open(settingsOf(this.#profile, this.#reader.memory.options)));
    const reason = await opened.then(() => undefined, messageOf);
    this.#goOn();
    return reason === undefined ? { outcome: "accepted" } : { outcome: "refused", reason };
  }

  async #connection(): Promise<void> {
    if (!(await this.#link.until(() => this.#link.isConnected, RELAY_MS))) throw gone();
  }

  /**
   * Saves the text that was streaming. During a turn, that means it was cut off: the relay was killed, or the machine
   * went down.
   */
  #saveText(): void {
    this.#reader.items.flush(true);
    this.#tellEvents();
  }

  #lookForRetry(): void {
    const { items, memory, heardAt } = this.#reader;
    if (!this.#profile.failedCalls || !memory.sessionId) return;
    const cause = failedCallSince(heardAt, this.#profile, this.#context.launch, memory.sessionId);
    if (cause) items.trouble = `Retrying: ${cause}`;
    this.#report();
  }

  /** A turn's items come after the news that it runs, and before the news that it is over. */
  #report(): void {
    const { items, cards, isReady } = this.#reader;
    this.#tellConversation();
    if (!items.isInTurn || cards.size > 0) this.#tellEvents();
    const settings = settingsOf(this.#profile, this.#reader.memory.options);
    if (this.#allowsAll) settings.permissionMode = ALLOWS_ALL;
    if (isReady) this.#tellIfNew("settings", { type: "settings", settings });
    const activity = !isReady ? "starting" : items.isInTurn ? "busy" : "idle";
    this.#tellIfNew("state", { type: "state", activity, requests: this.#requests(), trouble: items.trouble });
    this.#tellEvents();
    if (!items.isInTurn || cards.size === 0) this.#pause.set(PAUSE_MS);
  }

  #tellEvents(): void {
    for (let event = this.#events.shift(); event; event = this.#events.shift()) this.#context.emit(event);
  }

  #tellIfNew(what: "settings" | "state", event: AgentEvent): void {
    const text = JSON.stringify(event);
    if (this.#told[what] === text) return;
    this.#told[what] = text;
    this.#context.emit(event);
  }

  /**
   * Most ids get the launch's name added. An id such as "1" could be another session's too, and so could that of an
   * agent whose own files we also read.
   */
  #tellConversation(): void {
    const { sessionId } = this.#reader.memory;
    const known = this.#context.conversationId();
    if (!sessionId || known === sessionId || known?.startsWith(`${sessionId}@`)) return;
    const id = this.#profile.hasUniqueIds ? sessionId : `${sessionId}@${basename(this.#context.launch.folder)}`;
    this.#context.emit({ type: "conversation", id });
  }

  #requests(): AgentRequest[] {
    if (!this.#mayStart) return [trustRequest(this.#profile, this.#context.launch.cwd, (is) => this.#decideTrust(is))];
    return [...this.#reader.cards].flatMap(([asked, card]): AgentRequest[] => {
      if ((this.#allowsAll || this.#reader.isGranted(card)) && card.kind === "approval") {
        // The relay takes only the first answer, so saying it again does no harm.
        if (this.#link.isConnected) this.#order(asked, card.respond({ option: ALLOW.id }));
        return [];
      }
      const answer: AgentRequest["answer"] = async (given) => {
        const response = card.respond(given);
        await this.#connection();
        if (!this.#reader.cards.has(asked)) throw alreadyAnswered();
        this.#order(asked, response);
        const taken = await this.#link.until(
          (entry) => entry?.type === "answered" && entry.asked === asked && entry,
          RELAY_MS,
        );
        if (!taken?.note) throw taken ? alreadyAnswered() : gone();
        return { followUp: response.followUp };
      };
      return [{ ...card, key: String(asked), answer }];
    });
  }

  #order(asked: number, { result, isDenial = false, grant, answers }: Response): void {
    this.#link.order({ type: "answer", asked, result, note: { isDenial, grant, answers } satisfies AnswerNote });
  }

  #decideTrust(isGiven: boolean): void {
    if (!isGiven) return this.#context.emit({ type: "ended", choice: TRUST_DECLINED });
    this.#isTrusted = true;
    this.#context.remember("trusted");
    this.#goOn();
  }
}
