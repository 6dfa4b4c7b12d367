import { z } from "zod";
import { WorkFolder } from "../../changes/work-folder.ts";
import {
  Changes,
  ChangesQuery,
  CommitBody,
  Committed,
  DiffQuery,
  FileDiff,
  ProjectPath,
  RootedEntry,
} from "../../protocol/changes.ts";
import { variablesFolder } from "../../sessions/find-agent.ts";
import { USER } from "../guard.ts";
import { IdParams, replies } from "../services.ts";
import type { App, Services } from "../services.ts";

const params = IdParams;

export function changeRoutes(app: App, { core }: Services): void {
  const folderOf = async (id: string): Promise<WorkFolder> =>
    WorkFolder.open(core.records.get(id).cwd, await core.environments.recent(), core.home.root);

  app.get("/api/sessions/:id/changes", {
    config: USER,
    schema: { summary: "The files that have changed", params, querystring: ChangesQuery, response: replies(Changes) },
    handler: async ({ params: { id }, query }) => (await folderOf(id)).changes(query.base),
  });

  app.get("/api/sessions/:id/diff", {
    config: USER,
    schema: { summary: "How one file has changed", params, querystring: DiffQuery, response: replies(FileDiff) },
    handler: async ({ params: { id }, query }) => (await folderOf(id)).diff(query),
  });

  app.post("/api/sessions/:id/commit", {
    config: USER,
    schema: {
      summary: "Commit changed files; git's hooks run",
      params,
      body: CommitBody,
      response: replies(Committed),
    },
    async handler({ params: { id }, body }) {
      // The hooks are the project's own programs, and need its variables.
      const { cwd } = core.records.get(id);
      const env = await core.environments.recent(variablesFolder(core, cwd));
      return (await WorkFolder.open(cwd, env, core.home.root)).commit(body);
    },
  });

  app.get("/api/sessions/:id/files", {
    config: USER,
    schema: {
      summary: "A file or folder of the session's project",
      params,
      querystring: z.object({ path: ProjectPath.default("") }),
      response: replies(RootedEntry),
    },
    handler: async ({ params: { id }, query }) => (await folderOf(id)).entry(query.path),
  });

  app.get("/api/sessions/:id/file-names", {
    config: USER,
    schema: {
      summary: "The files below the session's folder that match best, for `@file`",
      params,
      querystring: z.object({ q: z.string().max(500).default("") }),
      response: replies(z.array(z.string())),
    },
    handler: async ({ params: { id }, query }) => (await folderOf(id)).search(query.q),
  });
}
