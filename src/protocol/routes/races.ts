import { z } from "zod";
import { KeepBody, Kept, Race, RaceBody, StartedRace, Wins } from "../race.ts";
import { type Table, USER, USER_OR_AGENT } from "./route.ts";

export const RACE_ROUTES = {
  "POST /api/races": {
    summary: "Give one brief to several agents or models, each in a task of its own",
    takes: USER_OR_AGENT,
    body: RaceBody,
    bodySize: "large",
    reply: StartedRace,
  },
  "GET /api/races/:id": {
    summary: "A race's tasks, compared; one of their ids works too",
    takes: USER_OR_AGENT,
    reply: Race,
  },
  "POST /api/tasks/:id/keep": {
    summary: "Land one task of a race; with `discard`, remove the others",
    takes: USER,
    body: KeepBody.nullish(),
    reply: Kept,
  },
  "GET /api/race-wins": {
    summary: "How many races each agent and model has won in this folder's project",
    takes: USER,
    query: z.object({ cwd: z.string().min(1) }),
    reply: Wins,
  },
} satisfies Table;
