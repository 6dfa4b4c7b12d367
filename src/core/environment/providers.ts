import type { Adapter } from "../../agents/adapter.ts";
import { definedEnv, type Env } from "../../platform/home.ts";
import { environmentOf } from "../../platform/processes.ts";
import { randomHex } from "../../platform/secrets.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Turn } from "../../protocol/turn.ts";
import type { Hub } from "../hub.ts";
import type { Inbox } from "../requests/inbox.ts";
import type { Records } from "../sessions/records.ts";
import type { ProviderPin, SessionRecord } from "../store/session-record.ts";
import type { TurnTable } from "../store/turns.ts";
import { describeDifference, differences, pinOf } from "./provider-pin.ts";
import type { Difference } from "./provider-pin.ts";

/** The owner of its requests, and of the hold on the messages that wait for one. */
export const PROVIDER = "provider";
const SWITCH = { id: "switch", label: "Go on with the new settings" };
const KEEP = { id: "keep", label: "Not now" };

/** A launch was not made, and a request asks the user. */
export class OtherProvider extends CodeTapError {
  /** True once the conversation may go on, and false if the user said no. */
  readonly answered: Promise<boolean>;

  constructor(message: string, answered: Promise<boolean>) {
    super("needs_consent", message);
    this.answered = answered;
  }
}

/** An environment for a launch. `isOwn` means that a caller brought it, and that it is not the folder's usual one. */
export interface Offer {
  env: Env;
  isOwn: boolean;
}

export interface Asking {
  isLive: boolean;
  /** Called when the user agrees. */
  onSwitch?: () => Promise<unknown>;
}

interface Question extends Pick<Asking, "onSwitch"> {
  /** The new settings, so that a second launch with the same ones does not ask twice. */
  about: string;
  answered: Promise<boolean>;
  settle: (mayGoOn: boolean) => void;
}

/** Keeps each conversation with the provider and account that it began with, unless the user agrees to another. */
export class Providers {
  readonly #records: Records;
  readonly #turns: TurnTable;
  readonly #inbox: Inbox;
  /** The values that callers brought, by digest. They are kept in memory only. */
  readonly #values = new Map<string, string>();
  readonly #questions = new Map<string, Question>();

  constructor(records: Records, turns: TurnTable, inbox: Inbox, hub: Hub) {
    this.#turns = turns;
    this.#records = records;
    this.#inbox = inbox;
    hub.subscribe((change) => {
      if (change.type === "session.removed" || change.type === "task.removed") this.withdraw(change.sessionId);
    });
  }

  async pin(adapter: Adapter, { env, isOwn }: Offer): Promise<ProviderPin> {
    const variables = await pinOf(adapter, env);
    if (isOwn) for (const [name, { digest }] of Object.entries(variables)) this.#values.set(digest, env[name] ?? "");
    return { variables, isOwn };
  }

  /** For an agent that this daemon did not launch. Only its process knows its environment, and only on Linux. */
  async learn(adapter: Adapter, record: SessionRecord, pid: number, isGuest: boolean): Promise<void> {
    const env = environmentOf(pid);
    const pin = env && (await this.pin(adapter, { env, isOwn: true }));
    record.provider = isGuest ? (pin ?? record.provider) : (record.provider ?? pin);
  }

  /** The environment with the pinned settings put back. Undefined if a secret one is no longer known. */
  async restore(adapter: Adapter, pin: ProviderPin, env: Env): Promise<Env | undefined> {
    const changed = await differences(adapter, pin, env);
    const values = changed.map(({ before }) => before && (before.value ?? this.#values.get(before.digest)));
    if (changed.some(({ before }, index) => before && values[index] === undefined)) return undefined;
    return definedEnv({ ...env, ...Object.fromEntries(changed.map(({ name }, index) => [name, values[index]])) });
  }

  /** Whether the session could go on in this environment as it is. */
  async fits(adapter: Adapter, record: SessionRecord, env: Env): Promise<boolean> {
    const pin = this.#wentNowhere(record) ? undefined : record.provider;
    return !pin || (await differences(adapter, pin, env)).length === 0;
  }

  /**
   * The environment in which a session may go on. If that would be another provider or account, it raises a request and
   * throws `OtherProvider`.
   */
  async keep(adapter: Adapter, record: SessionRecord, offer: Offer, asking: Asking): Promise<Env> {
    const offered = await this.pin(adapter, offer);
    if (this.#wentNowhere(record)) record.provider = undefined;
    const pin = (record.provider ??= offered);
    const changed = await differences(adapter, pin, offer.env);
    // The user may intend a value that a caller has set or the profile has changed, and is asked. A missing one is put
    // back.
    // A named account's variables are never replaced.
    const mayBeMeant = !!record.account || !pin.isOwn || (offer.isOwn && changed.some(({ name }) => name in offer.env));
    const env = changed.length === 0 ? offer.env : mayBeMeant ? undefined : await this.restore(adapter, pin, offer.env);
    if (!env) throw this.#ask(adapter, record, changed, offered, asking);
    this.withdraw(record.id, true);
    return env;
  }

  withdraw(sessionId: string, mayGoOn = false): void {
    this.#questions.get(sessionId)?.settle(mayGoOn);
    if (this.#questions.delete(sessionId)) this.#inbox.raise(sessionId, PROVIDER, []);
  }

  /** A conversation that has only ever failed for lack of a sign-in has no provider to stay with. */
  #wentNowhere({ id, provider, account, forkedFrom, lastTurn, usage }: SessionRecord): boolean {
    const isUnset = !account && !forkedFrom && Object.keys(provider?.variables ?? {}).length === 0;
    const isSignedOut = (turn: Turn | undefined): boolean => turn?.cause === "signed_out";
    // A sign-in can also run out in the middle of a first turn.
    return isUnset && !usage.contextTokens && isSignedOut(lastTurn) && this.#turns.of(id).every(isSignedOut);
  }

  #ask(
    adapter: Adapter,
    record: SessionRecord,
    changed: Difference[],
    offered: ProviderPin,
    asking: Asking,
  ): OtherProvider {
    const { id } = record;
    const facts = changed.map(describeDifference);
    const about = JSON.stringify(changed);
    const known = this.#questions.get(id);
    const question = known?.about === about ? known : newQuestion(about);
    question.onSwitch = asking.onSwitch ?? question.onSwitch ?? known?.onSwitch;
    if (question !== known) {
      // Whoever waits for the old question hears the answer to this one.
      if (known) void question.answered.then(known.settle);
      this.#questions.set(id, question);
      // A client shows a request with its session, and has heard only of the live ones.
      if (!asking.isLive) this.#records.publish(record);
      this.#inbox.raise(id, PROVIDER, [
        {
          key: randomHex(8),
          kind: "dialog",
          title: "Send this conversation to another provider or account?",
          text: [
            `${adapter.displayName} would send all of it with other settings than it had.`,
            facts.join("\n"),
            `To keep the old ones, run \`codetap --resume ${id.slice(0, 8)}\` in a shell that has them.`,
          ].join("\n\n"),
          options: [SWITCH, KEEP],
          answer: async ({ option }) => {
            if (option === KEEP.id) return this.withdraw(id);
            // A live session has this very record in memory, and would save its own over ours.
            record.provider = offered;
            this.#records.table.save({ ...this.#records.get(id), provider: offered });
            this.withdraw(id, true);
            await question.onSwitch?.();
          },
        },
      ]);
    }
    return new OtherProvider(
      `That conversation would go to another provider or account. ${facts.join(" ")} Use a shell that has the old settings, or agree to the new ones in the inbox.`,
      question.answered,
    );
  }
}

function newQuestion(about: string): Question {
  let settle: Question["settle"] = () => undefined;
  const answered = new Promise<boolean>((resolve) => (settle = resolve));
  return { about, answered, settle };
}
