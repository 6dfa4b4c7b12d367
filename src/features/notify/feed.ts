import { Alarm } from "../../platform/async.ts";
import { randomHex } from "../../platform/secrets.ts";
import type { Notice, Surroundings } from "./notifier.ts";

/** What a front machine is sent. */
export interface FeedState {
  /** `RUN.COUNT`: this run of the daemon, and how far its news goes. */
  cursor: string;
  news: Notice[];
  /** Every standing notice, in each state that is sent. */
  standing: Notice[];
  /** False just after a start, while what an earlier daemon raised may still be found again. */
  complete: boolean;
  badge: number;
}

const LOOK_AGAIN_MS = 2000;
const MOST_NEWS = 20;

/** This machine's notices, for the daemons that have joined it. It leaves out what someone at the desk has seen. */
export class NoticeFeed {
  readonly #around: Surroundings;
  readonly #run = randomHex(4);
  readonly #followers = new Set<() => void>();
  readonly #standing = new Map<string, { notice: Notice; isOut: boolean }>();
  readonly #lookAgain = new Alarm(() => this.#release());
  /** Kept once a front has followed, for the time that its link is down. */
  #news: { notice: Notice; count: number }[] | undefined;
  #count = 0;
  #complete = false;

  constructor(around: Surroundings) {
    this.#around = around;
  }

  /** Sends the state now and at each change. The first has the news since `cursor`. */
  follow(cursor: string | undefined, send: (state: FeedState) => void): () => void {
    const [run, count] = cursor?.split(".") ?? [this.#run, this.#count];
    let heard = run === this.#run ? Number(count) : 0;
    const follower = (): void => {
      const news = this.#news?.filter((entry) => entry.count > heard) ?? [];
      heard = this.#count;
      send({
        cursor: `${this.#run}.${heard}`,
        news: news.map(({ notice }) => notice),
        standing: [...this.#standing.values()].filter(({ isOut }) => isOut).map(({ notice }) => notice),
        complete: this.#complete,
        badge: this.#around.badge(),
      });
    };
    this.#news ??= [];
    this.#followers.add(follower);
    follower();
    this.#release();
    return () => this.#followers.delete(follower);
  }

  tell(notice: Notice): void {
    if (!this.#news || notice.machine) return;
    this.#unlessAtDesk(notice, () => {
      const others = this.#news?.filter((entry) => entry.notice.tag !== notice.tag) ?? [];
      this.#news = [...others, { notice, count: ++this.#count }].slice(-MOST_NEWS);
    });
  }

  raise(notice: Notice): void {
    // What came from another machine goes no further, so two that are joined to each other do not loop.
    if (notice.machine) return;
    this.#standing.set(notice.tag, { notice, isOut: this.#standing.get(notice.tag)?.isOut ?? false });
    this.#publish();
    this.#release();
  }

  withdraw(tag: string): void {
    this.#standing.delete(tag);
    // Also for one that was never raised: the badge may have counted it.
    this.#publish();
  }

  markComplete(): void {
    this.#complete = true;
    this.#publish();
  }

  stop(): void {
    this.#lookAgain.stop();
    this.#followers.clear();
  }

  #release(): void {
    const held = [...this.#standing.values()].filter(({ isOut }) => !isOut);
    if (this.#followers.size === 0 || held.length === 0) return;
    for (const entry of held) this.#unlessAtDesk(entry.notice, () => (entry.isOut = true));
    this.#lookAgain.set(LOOK_AGAIN_MS);
  }

  #unlessAtDesk({ sessionId }: Notice, change: () => void): void {
    Promise.resolve(sessionId !== undefined && this.#around.isAtDesk(sessionId))
      .then((isAtDesk) => {
        if (isAtDesk) return;
        change();
        this.#publish();
      })
      .catch((error: unknown) => this.#around.failed(error));
  }

  #publish(): void {
    for (const follower of this.#followers) follower();
  }
}
