import type { ApproveBody, CheckBody, DescribeBody, NewSpecBody, SpecUpdateBody } from "../../protocol/spec.ts";
import type { Call } from "./call.ts";

/** `cwd` is any folder of the work tree, and `id` a spec's name or its number. */
export const specsApi = (call: Call) => ({
  list: (cwd: string) => call("GET /api/specs", { query: { cwd } }),
  get: (cwd: string, id: string) => call("GET /api/specs/:id", { params: { id }, query: { cwd } }),
  attachment: (cwd: string, id: string, name: string) =>
    call("GET /api/specs/:id/attachments/:name", { params: { id, name }, query: { cwd } }),
  create: (body: NewSpecBody) => call("POST /api/specs", { body }),
  update: (id: string, body: SpecUpdateBody) => call("PATCH /api/specs/:id", { params: { id }, body }),
  files: (cwd: string, id: string) => call("GET /api/specs/:id/files", { params: { id }, query: { cwd } }),
  /** `hash` is the one that `files` gave. */
  delete: (cwd: string, id: string, hash: string) =>
    call("DELETE /api/specs/:id", { params: { id }, query: { cwd, hash } }),
  approve: (id: string, body: ApproveBody) => call("POST /api/specs/:id/approve", { params: { id }, body }),
  check: (id: string, body: CheckBody) => call("POST /api/specs/:id/check", { params: { id }, body }),
  cancelCheck: (cwd: string, id: string) => call("DELETE /api/specs/:id/check", { params: { id }, query: { cwd } }),
  describe: (id: string, body: DescribeBody) => call("POST /api/specs/:id/describe", { params: { id }, body }),
});
