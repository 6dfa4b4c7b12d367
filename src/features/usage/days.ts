import { CodeTapError } from "../../protocol/errors.ts";
import type { Project } from "../../protocol/session.ts";
import { addDays, groupUsage } from "../../protocol/usage-totals.ts";
import type { UsageDay } from "../../protocol/usage.ts";
import type { Span } from "../history/counts.ts";

/** No time zone's day begins earlier than this before that of UTC. */
const MOST_AHEAD_MS = 14 * 3600_000;

/** The last so many days of a time zone. */
export class Days {
  readonly from: string;
  readonly to: string;
  readonly timeZone: string;
  readonly #format: Intl.DateTimeFormat;
  readonly #dates = new Map<number, string>();

  constructor(count: number, timeZone: string | undefined, now: number) {
    this.#format = formatIn(timeZone);
    this.timeZone = timeZone ?? this.#format.resolvedOptions().timeZone ?? "UTC";
    this.to = this.#dateOf(now);
    this.from = addDays(this.to, 1 - count);
  }

  /** A time before the first day has begun. */
  get earliest(): number {
    return Date.parse(this.from) - MOST_AHEAD_MS;
  }

  /** One entry for each day, project, agent and model. */
  sum(spans: Span[], projectOf: (cwd: string) => Project): UsageDay[] {
    const entries = spans.flatMap(({ start, cwd, adapter, model, input, cached, output, costUsd }) => {
      const date = this.#dateOf(start);
      if (date < this.from || date > this.to) return [];
      const tokens = { inputTokens: input, cachedInputTokens: cached, outputTokens: output };
      const totals = { ...tokens, totalTokens: input + output, costUsd: costUsd || undefined };
      return { date, project: projectOf(cwd), adapter, model, ...totals };
    });
    const groups = groupUsage(entries, ({ date, project, adapter, model }) =>
      [date, project.path, adapter, model].join("\n"),
    );
    return groups.map(({ key: _key, first: { date, project, adapter, model }, ...totals }) => ({
      date,
      project,
      adapter,
      model,
      ...totals,
    }));
  }

  #dateOf(time: number): string {
    const known = this.#dates.get(time);
    if (known) return known;
    const { year, month, day } = Object.fromEntries(
      this.#format.formatToParts(time).map((part) => [part.type, part.value]),
    );
    const date = `${year}-${month}-${day}`;
    this.#dates.set(time, date);
    return date;
  }
}

function formatIn(timeZone: string | undefined): Intl.DateTimeFormat {
  try {
    return new Intl.DateTimeFormat("en", { timeZone, year: "numeric", month: "2-digit", day: "2-digit" });
  } catch {
    throw new CodeTapError("bad_request", `There is no time zone "${timeZone}". Name one such as Europe/Oslo or UTC.`);
  }
}
