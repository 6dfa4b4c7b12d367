import { z } from "zod";
import {
  Changes,
  ChangesQuery,
  CommitBody,
  Committed,
  DiffQuery,
  FileDiff,
  ProjectPath,
  RootedEntry,
} from "../changes.ts";
import { USER } from "./route.ts";
import type { Table } from "./route.ts";

export const CHANGE_ROUTES = {
  "GET /api/sessions/:id/changes": {
    summary: "The files that have changed",
    takes: USER,
    query: ChangesQuery,
    reply: Changes,
  },
  "GET /api/sessions/:id/diff": { summary: "How one file has changed", takes: USER, query: DiffQuery, reply: FileDiff },
  "POST /api/sessions/:id/commit": {
    summary: "Commit changed files; git's hooks run",
    takes: USER,
    body: CommitBody,
    reply: Committed,
  },
  "GET /api/sessions/:id/files": {
    summary: "A file or folder of the session's project",
    takes: USER,
    query: z.object({ path: ProjectPath.default("") }),
    reply: RootedEntry,
  },
  "GET /api/sessions/:id/file-names": {
    summary: "The files below the session's folder that match best, for `@file`",
    takes: USER,
    query: z.object({ q: z.string().max(500).default("") }),
    reply: z.array(z.string()),
  },
  "GET /api/sessions/:id/find-file": {
    summary: "The project's path of a file that a reply names: whole, from the session's folder, or by its end",
    takes: USER,
    query: z.object({ name: ProjectPath.min(1) }),
    reply: z.object({ path: ProjectPath }),
  },
  "GET /api/file-names": {
    summary: "The files that match best, for `@file` in a folder that has no session yet",
    takes: USER,
    query: z.object({ cwd: z.string().min(1), q: z.string().max(500).default("") }),
    reply: z.array(z.string()),
  },
} satisfies Table;
