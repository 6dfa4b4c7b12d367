import type { CoreApi, LimitChoice, SessionRecord } from "../../core/api.ts";
import type { Env } from "../../platform/home.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { Session } from "../../protocol/session.ts";
import type { Moves } from "./moves.ts";
import { isWhere, type Target } from "./targets.ts";

const MOST_OFFERED = 3;
/** A session does not go back so soon to where a limit drove it from, whatever the figures say. */
const AWAY_MS = 30 * 60_000;

/** What a move adds to a limit: answers for its request, and the user's fallback list. */
export class MovesAtLimit {
  readonly #core: CoreApi;
  readonly #moves: Moves;
  readonly #listeners: ((session: Session, text: string) => void)[] = [];
  /** Where other agents are looked for, for a session that has none running. */
  #env: Env = {};

  constructor(core: CoreApi, moves: Moves) {
    this.#core = core;
    this.#moves = moves;
    core.resets.offerWith((record) => this.#choices(record));
    core.resets.fallBackWith((id) => this.#fallBack(core.records.get(id)));
  }

  async start(): Promise<void> {
    this.#env = await this.#core.environments.recent();
  }

  /** `listener` hears of each move that the fallback list causes. */
  onMoved(listener: (session: Session, text: string) => void): void {
    this.#listeners.push(listener);
  }

  /** Each choice names its target, since the conversation will be sent there. */
  #choices(record: SessionRecord): LimitChoice[] {
    const { lifecycle } = this.#core;
    const { targets } = this.#moves;
    if (lifecycle.get(record.id)?.isByHand) return [];
    return targets
      .others(record, lifecycle.get(record.id)?.launchEnv ?? this.#env)
      .slice(0, MOST_OFFERED)
      .map((target) => ({
        id: `move:${target.adapter}:${target.account}`,
        label: `Move to ${targets.name(target)}`,
        choose: async () => {
          await this.#moves.move(record.id, target);
        },
      }));
  }

  #fallBack(record: SessionRecord): Promise<string | undefined> | undefined {
    const { targets } = this.#moves;
    const now = this.#core.clock.now();
    const left = (record.moves ?? []).filter(({ isAutomatic, at }) => isAutomatic && now - at < AWAY_MS);
    const spent = [record, ...left.map(({ from }) => from)];
    const problems: string[] = [];
    const read = <T>(step: () => T[]): T[] => {
      try {
        return step();
      } catch (error) {
        problems.push(`The fallback list has a fault: ${messageOf(error)}`);
        return [];
      }
    };
    const candidates = read(() => targets.fallbackOf(record))
      .flatMap((entry) => read(() => [targets.parse(entry, record.cwd)]))
      .filter((target) => !spent.some((place) => isWhere(place, target)) && targets.roomOf(target) > 0);
    return candidates.length + problems.length > 0 ? this.#tryInOrder(record, candidates, problems) : undefined;
  }

  async #tryInOrder(record: SessionRecord, candidates: Target[], problems: string[]): Promise<string | undefined> {
    const { resets } = this.#core;
    const { targets } = this.#moves;
    for (const target of candidates) {
      if (!resets.of(record.id)) return undefined;
      try {
        const costs = await this.#moves.costs(record.id, target.adapter);
        const session = await this.#moves.move(record.id, { ...target, force: true }, true);
        const news = `${targets.name(record)} reached its limit, so the work goes on with ${targets.name(target)}.`;
        for (const listener of this.#listeners) listener(session, [news, ...costs].join(" "));
        return undefined;
      } catch (error) {
        problems.push(`It could not move to ${targets.name(target)}. ${messageOf(error)}`);
      }
    }
    return problems.join("\n");
  }
}
