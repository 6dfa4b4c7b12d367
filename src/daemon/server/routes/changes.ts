import { searchNames } from "../../../features/changes/name-index.ts";
import { WorkFolder } from "../../../features/changes/work-folder.ts";
import { CheckpointDiffs } from "../../../features/checkpoints/diffs.ts";
import type { ChangesQuery } from "../../../protocol/changes.ts";
import type { CHANGE_ROUTES } from "../../../protocol/routes/changes.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function changeHandlers({ core, checkpoints, tasks }: Services): Handlers<typeof CHANGE_ROUTES> {
  const folderOf = async (id: string): Promise<WorkFolder> =>
    WorkFolder.open(core.records.get(id).cwd, await core.environments.recent(), core.home.root);
  const diffs = new CheckpointDiffs(core, checkpoints);
  const isOfCheckpoints = ({ turn, since }: ChangesQuery): boolean => turn !== undefined || since === "session";
  const baseOf = async (id: string, folder: WorkFolder, { base, since }: ChangesQuery): Promise<string | undefined> =>
    since === "base" ? (tasks.has(id) ? tasks.get(id).diffBase : await folder.baseBranch()) : base;

  return {
    "GET /api/sessions/:id/changes": async ({ params, query }) => {
      const { id } = core.records.get(params.id);
      if (isOfCheckpoints(query)) return diffs.changes(id, query);
      const folder = await folderOf(id);
      const base = await baseOf(id, folder, query);
      return base === undefined ? folder.changesToCommit() : { ...(await folder.changes(base)), base };
    },
    "GET /api/sessions/:id/diff": async ({ params, query }) => {
      const { id } = core.records.get(params.id);
      if (isOfCheckpoints(query)) return diffs.diff(id, query);
      const folder = await folderOf(id);
      return folder.diff({ ...query, base: await baseOf(id, folder, query) });
    },
    "POST /api/sessions/:id/commit": async ({ params: { id }, body }) => {
      // The hooks are the project's own programs, and need its variables.
      const { cwd } = core.records.get(id);
      const env = await core.environments.recent(cwd);
      return (await WorkFolder.open(cwd, env, core.home.root)).commit(body);
    },
    "GET /api/sessions/:id/files": async ({ params: { id }, query }) => (await folderOf(id)).entry(query.path),
    "GET /api/sessions/:id/file-names": async ({ params: { id }, query }) =>
      searchNames(core.records.get(id).cwd, await core.environments.recent(), core.home.root, query.q),
    "GET /api/sessions/:id/find-file": async ({ params: { id }, query }) => ({
      path: await (await folderOf(id)).find(query.name),
    }),
    "GET /api/file-names": async ({ query: { cwd, q } }) =>
      searchNames(cwd, await core.environments.recent(), core.home.root, q),
  };
}
