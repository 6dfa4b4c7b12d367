import { z } from "zod";
import type { LimitWindow } from "../../protocol/usage.ts";
import type { DriverContext } from "../adapter.ts";
import type { JsonRecord } from "../conversation/format.ts";
import { isRecord, maybeNumber, parse, timeOf } from "../conversation/lenient.ts";
import { USERS_SHELL } from "../conversation/tool-call.ts";
import type { LimitFigure } from "../facets.ts";

const MINUTES = { five_hour: 300, seven_day: 10_080 };
const RECENT_ITEMS = 20;

const InStatusLine = z
  .object({ used_percentage: z.number(), resets_at: maybeNumber })
  .transform((window) => ({ usedPercent: window.used_percentage, resetsAt: window.resets_at }));
const InOutput = z
  .object({ utilization: z.number(), resetsAt: maybeNumber })
  .transform((window) => ({ usedPercent: window.utilization * 100, resetsAt: window.resetsAt }));

/** From a `rate_limit_event` of a headless run. */
export function limitsInOutput({ rate_limit_info: info, written_at: time }: JsonRecord): LimitFigure | undefined {
  const windows = windowsOf(InOutput, isRecord(info) && info.unifiedWindows);
  return windows.length > 0 ? { windows, at: timeOf(time) ?? Date.now() } : undefined;
}

/** The status line repeats the figures of its process's last reply at every redraw, however old they are. */
export class StatusLimits {
  readonly #context: Pick<DriverContext, "conversation" | "emit">;
  #last: string[] | undefined;

  constructor(context: Pick<DriverContext, "conversation" | "emit">) {
    this.#context = context;
  }

  read(status: unknown): void {
    const windows = windowsOf(InStatusLine, isRecord(status) && status.rate_limits);
    const [last, now] = [this.#last, windows.map((window) => JSON.stringify(window))];
    this.#last = now;
    if (windows.length === 0) return;
    const at = last && now.some((window) => !last.includes(window)) ? Date.now() : this.#lastReplyAt();
    if (at !== undefined) this.#context.emit({ type: "limits", figure: { windows, at } });
  }

  #lastReplyAt(): number | undefined {
    const items = this.#context.conversation()?.newestPage(RECENT_ITEMS).items;
    return items?.findLast((item) => (item.kind === "tool" ? item.name !== USERS_SHELL : item.kind === "assistant"))
      ?.at;
  }
}

function windowsOf(schema: typeof InStatusLine | typeof InOutput, byName: unknown): LimitWindow[] {
  return Object.entries(MINUTES).flatMap(([name, minutes]) => {
    const window = isRecord(byName) ? parse(schema, byName[name]) : undefined;
    return window ? { minutes, ...window, resetsAt: window.resetsAt ? window.resetsAt * 1000 : null } : [];
  });
}
