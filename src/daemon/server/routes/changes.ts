import { WorkFolder } from "../../../features/changes/work-folder.ts";
import type { CHANGE_ROUTES } from "../../../protocol/routes/changes.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function changeHandlers({ core }: Services): Handlers<typeof CHANGE_ROUTES> {
  const folderOf = async (id: string): Promise<WorkFolder> =>
    WorkFolder.open(core.records.get(id).cwd, await core.environments.recent(), core.home.root);

  return {
    "GET /api/sessions/:id/changes": async ({ params: { id }, query: { base } }) => {
      const folder = await folderOf(id);
      return base === undefined ? folder.changesToCommit() : folder.changes(base);
    },
    "GET /api/sessions/:id/diff": async ({ params: { id }, query }) => (await folderOf(id)).diff(query),
    "POST /api/sessions/:id/commit": async ({ params: { id }, body }) => {
      // The hooks are the project's own programs, and need its variables.
      const { cwd } = core.records.get(id);
      const env = await core.environments.recent(cwd);
      return (await WorkFolder.open(cwd, env, core.home.root)).commit(body);
    },
    "GET /api/sessions/:id/files": async ({ params: { id }, query }) => (await folderOf(id)).entry(query.path),
    "GET /api/sessions/:id/file-names": async ({ params: { id }, query }) => (await folderOf(id)).search(query.q),
  };
}
