import fs from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { isFolder } from "../../platform/files.ts";
import type { Env } from "../../platform/home.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { ApprovedSpec, SpecFileFacts, SpecLanding } from "../../protocol/spec.ts";
import type { Runs } from "../runs/runs.ts";
import type { PdfReader } from "./attachments.ts";
import { Checks } from "./checks.ts";
import { Describing } from "./describing.ts";
import type { ProjectSpecs } from "./project-specs.ts";
import type { SpecTable } from "./table.ts";
import { approvedCopy, IS_ID, isWorkTreeOf, SPEC_FILE, specIdsIn, SPECS, workTreeOf } from "./work-tree.ts";
import type { WorkTree } from "./work-tree.ts";

export interface SpecServices {
  table: SpecTable;
  runs: Pick<Runs, "start">;
  readPdf: PdfReader;
  displayName(adapter: string): string;
  /** The environment in which git is found. */
  environment(): Promise<Env>;
}

/** What outlasts one call, and is shared by all projects. */
export interface Shared extends SpecServices {
  checks: Checks;
  describing: Describing;
  /** The spec that each caller's id has made. */
  created: Map<string, Promise<string>>;
}

/** Specs are files in the user's repository. What was approved is in our database, and only that counts. */
export class Specs {
  readonly #shared: Shared;

  constructor(services: SpecServices) {
    this.#shared = {
      ...services,
      checks: new Checks(services.table),
      describing: new Describing(),
      created: new Map(),
    };
  }

  /** The specs of the work tree that holds this folder. The parsers load at the first use. */
  async in(cwd: string): Promise<ProjectSpecs> {
    const { ProjectSpecs } = await import("./project-specs.ts");
    return new ProjectSpecs(this.#treeOf(cwd), this.#shared);
  }

  approved(cwd: string, id: string): ApprovedSpec {
    const tree = this.#treeOf(cwd);
    const spec = approvedCopy(this.#shared.table, tree, id);
    const attachments = isWorkTreeOf(tree, spec.root) ? spec.attachments : [];
    return { ...spec, attachments: attachments.filter(({ path }) => fs.existsSync(path)) };
  }

  /**
   * Tasks call this, so a spec that is done stays done. The file is left alone, to keep the checkout clean. `id` must
   * be whole.
   */
  setStatus(cwd: string, id: string, status: ApprovedSpec["status"]): void {
    const { table } = this.#shared;
    const tree = this.#treeOf(cwd);
    const spec = table.find(tree.project, id);
    if (spec && spec.status !== "done") table.save(tree, { ...spec, status });
  }

  /** Keeps a task's results. The user may have approved more criteria since it began, and `done` needs those too. */
  taskLanded(cwd: string, id: string, landing: SpecLanding): void {
    const { table } = this.#shared;
    const tree = this.#treeOf(cwd);
    const spec = table.find(tree.project, id);
    if (!spec && !specIdsIn(tree.root).includes(id)) return;
    const passed = landing.criteria.filter(({ result }) => result?.outcome === "passed").map(({ command }) => command);
    const isProved = spec?.criteria.every(({ command }) => !command || passed.includes(command));
    table.transaction(() => {
      table.saveLanding(tree.project, id, landing);
      if (spec && isProved) table.save(tree, { ...spec, status: "done" });
    });
  }

  /** Says whether a file belongs to a spec, and how that stands. The file need not exist. */
  async inspect(given: string): Promise<SpecFileFacts> {
    if (!isAbsolute(given)) throw new CodeTapError("bad_request", `"${given}" is not a full path. Start it with /.`);
    const paths = [resolve(given), ...(fs.existsSync(given) ? [fs.realpathSync.native(given)] : [])];
    for (const path of paths) {
      const [folder, top] = [dirname(path), resolve(path, "../../..")];
      const id = basename(folder);
      if (!IS_ID.test(id) || folder !== join(top, SPECS, id) || !isFolder(top)) continue;
      const { root, project } = this.#treeOf(top);
      if (root !== fs.realpathSync.native(top)) continue;
      const [approved, isSpec] = [this.#shared.table.find(project, id), basename(path) === SPEC_FILE];
      const isPart = isSpec || approved?.attachments.some(({ name }) => name === basename(path)) === true;
      const files =
        isSpec && fs.existsSync(path) ? (await import("./spec-folder.ts")).readSpecFiles(folder) : undefined;
      return { isSpec, id, approved: approved !== undefined && isPart, problems: files?.document.problems ?? [] };
    }
    return { isSpec: false, approved: false, problems: [] };
  }

  stop(): Promise<void> {
    return this.#shared.checks.stop();
  }

  #treeOf(cwd: string): WorkTree {
    const tree = workTreeOf(cwd);
    this.#shared.table.follow(tree);
    return tree;
  }
}
