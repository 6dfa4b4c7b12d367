import type { CoreApi } from "../../core/api.ts";
import { isInside } from "../../platform/folders.ts";
import { locate } from "../../platform/git.ts";
import type { Project } from "../../protocol/session.ts";
import type { UsageReport } from "../../protocol/usage.ts";
import { SPAN_MS, spansSince } from "../history/counts.ts";
import type { Indexing } from "../history/indexing.ts";
import { Days } from "./days.ts";
import type { Limits } from "./limits.ts";

export interface UsageQuery {
  days: number;
  timeZone?: string;
  wait?: boolean;
}

/** Puts the plans' limits and the indexer's counts together. */
export class Usage {
  readonly #core: CoreApi;
  readonly #limits: Limits;
  readonly #indexing: Indexing;

  constructor(core: CoreApi, limits: Limits, indexing: Indexing) {
    this.#core = core;
    this.#limits = limits;
    this.#indexing = indexing;
    indexing.onLimits((saved) => limits.takeSaved(saved));
  }

  async report(query: UsageQuery): Promise<UsageReport> {
    const days = new Days(query.days, query.timeZone, this.#core.clock.now());
    if (query.wait) await this.#indexing.until("counted");
    const limits = await this.#limits.list();
    const spans = this.#indexing.read((index) => spansSince(index, days.earliest)) ?? [];
    const { from, to, timeZone } = days;
    const counting = !this.#indexing.has("counted");
    return { limits, days: days.sum(spans, this.#projects(spans.map(({ cwd }) => cwd))), from, to, timeZone, counting };
  }

  /** Undefined if these agents have saved no count there. The conversations in `except` do not count. */
  tokensIn(folder: string, since: number, adapters: string[], except: string[]): number | undefined {
    const spans = (this.#indexing.read((index) => spansSince(index, since - SPAN_MS, except)) ?? []).filter(
      ({ cwd, adapter }) => adapters.includes(adapter) && isInside(folder, cwd),
    );
    return spans.length > 0 ? spans.reduce((sum, { input, output }) => sum + input + output, 0) : undefined;
  }

  /** A session still knows its project after its worktree has been removed. */
  #projects(folders: string[]): (cwd: string) => Project {
    const ofSessions = this.#core.records.table.projectsOf([...new Set(folders)]);
    const found = new Map<string, Project>();
    return (cwd) => {
      const project = found.get(cwd) ?? locate(ofSessions.get(cwd) ?? cwd).project;
      found.set(cwd, project);
      return project;
    };
  }
}
