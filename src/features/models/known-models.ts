import type { Adapter } from "../../agents/adapter.ts";
import type { CoreApi } from "../../core/api.ts";
import { ignoreDiskFull } from "../../platform/disk.ts";
import { parseJson } from "../../platform/files.ts";
import { Choices } from "../../protocol/session.ts";

type Models = Choices["models"];

const RECENT_SESSIONS = 50;
const USUAL_EFFORTS = ["low", "medium", "high"];

/** Only a running agent can list its models, so New offers those that it listed last, and those that were used. */
export class KnownModels {
  readonly #core: CoreApi;

  constructor(core: CoreApi) {
    this.#core = core;
  }

  remember(adapter: string, models: Models): void {
    if (models.length === 0) return;
    ignoreDiskFull(() =>
      this.#core.db.run("INSERT OR REPLACE INTO models VALUES (?, ?)", adapter, JSON.stringify(models)),
    );
  }

  of({ id, capabilities, settings }: Adapter): Models {
    const { db, catalog } = this.#core;
    const [row] = db.all<{ details: string }>("SELECT details FROM models WHERE adapter = ?", id);
    const listed = Choices.shape.models.safeParse(parseJson(row?.details)).data ?? [];
    const used = catalog.list({ adapter: id, limit: RECENT_SESSIONS }).sessions.flatMap(({ model }) => model ?? []);
    const names = new Set([...used, ...(listed.length > 0 ? [] : (settings?.usualModels ?? []))]);
    const efforts = capabilities.effort ? USUAL_EFFORTS : [];
    const others = [...names].filter((name) => !listed.some((model) => model.id === name));
    return [...listed, ...others.map((name) => ({ id: name, label: name, efforts }))];
  }
}
