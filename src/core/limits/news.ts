import type { LimitFigure } from "../../agents/facets.ts";
import { runApart } from "../../platform/async.ts";
import type { SessionRecord } from "../store/session-record.ts";

type Listener = (record: SessionRecord, figure: LimitFigure) => void;

/** Carries what a live session's agent says of its plan. It may say the same thing twice, or something old. */
export class LimitNews {
  readonly #listeners = new Set<Listener>();

  subscribe(listener: Listener): void {
    this.#listeners.add(listener);
  }

  tell(record: SessionRecord, figure: LimitFigure): void {
    for (const listener of this.#listeners) runApart(() => listener(record, figure));
  }
}
