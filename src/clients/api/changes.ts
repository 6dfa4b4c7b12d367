import type { ChangesQuery, CommitBody, DiffQuery } from "../../protocol/changes.ts";
import type { Call } from "./call.ts";

/** The files of a session's project, and how they have changed. */
export const changesApi = (call: Call) => ({
  status: (id: string, query?: ChangesQuery) => call("GET /api/sessions/:id/changes", { params: { id }, query }),
  diff: (id: string, query: DiffQuery) => call("GET /api/sessions/:id/diff", { params: { id }, query }),
  commit: (id: string, body: CommitBody) => call("POST /api/sessions/:id/commit", { params: { id }, body }),
  /** A file or a folder. The empty path is the project's root. */
  entry: (id: string, path: string) => call("GET /api/sessions/:id/files", { params: { id }, query: { path } }),
  /** From the project's root, for a name that a reply has used. */
  find: async (id: string, name: string): Promise<string> =>
    (await call("GET /api/sessions/:id/find-file", { params: { id }, query: { name } })).path,
  fileNames: (id: string, q: string) => call("GET /api/sessions/:id/file-names", { params: { id }, query: { q } }),
});
