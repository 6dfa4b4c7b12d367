import { z } from "zod";
import { AdapterBody, AdapterInfo, Check, DaemonInfo, FolderListing, RecentProject } from "../machine.ts";
import { Choices } from "../session.ts";
import { ANYONE, Ok, OWNER, Text, USER, USER_OR_AGENT } from "./route.ts";
import type { Table } from "./route.ts";

export const MACHINE_ROUTES = {
  "GET /health": {
    summary: "Whether the daemon is up",
    takes: ANYONE,
    query: z.object({ device: Text, nonce: Text }),
    reply: Ok.extend({ version: z.string() }),
  },
  "GET /api/openapi.json": { summary: "This document", takes: USER_OR_AGENT },
  "GET /api/daemon": { summary: "The daemon's process and address", takes: USER_OR_AGENT, reply: DaemonInfo },
  "POST /api/daemon/stop": {
    summary: "Stop the daemon; with `all`, the agents too",
    takes: OWNER,
    body: z.object({ all: z.boolean() }),
    reply: Ok,
  },
  "GET /api/adapters": {
    summary: "The agents, and whether each is available",
    takes: USER_OR_AGENT,
    reply: z.array(AdapterInfo),
  },
  "POST /api/adapters": {
    summary: "Add an agent that speaks ACP, by its command",
    takes: USER,
    body: AdapterBody,
    reply: AdapterInfo,
  },
  "DELETE /api/adapters/:id": {
    summary: "Remove an agent that was added. Its sessions stay",
    takes: USER,
    reply: Ok,
  },
  "GET /api/adapters/looks": {
    summary: "Each agent's mark and colour, without the wait for finding it",
    takes: USER_OR_AGENT,
    reply: z.array(AdapterInfo.pick({ id: true, look: true })),
  },
  "GET /api/adapters/:id/checks": {
    summary: "What `codetap doctor` finds of one agent: its version and its sign-in",
    takes: USER,
    reply: z.array(Check),
  },
  "GET /api/adapters/:id/models": {
    summary: "The models that the agent has offered or used here before. It takes other names too",
    takes: USER,
    reply: Choices.shape.models,
  },
  "GET /api/projects": {
    summary: "Recent projects, newest first; with `all`, every one that has a session",
    takes: USER,
    query: z.object({ all: z.stringbool().optional() }),
    reply: z.array(RecentProject),
  },
  "GET /api/folders": {
    summary: "The folders in a folder",
    takes: USER,
    query: z.object({ path: z.string().default("~") }),
    reply: FolderListing,
  },
  "POST /api/folders": {
    summary: "Make a folder",
    takes: USER,
    body: z.object({ parent: z.string().min(1), name: z.string().max(255) }),
    reply: FolderListing,
  },
  "GET /api/events": {
    summary: "The WebSocket: a snapshot with {protocol, epoch, seq}, then numbered changes",
    takes: USER_OR_AGENT,
    websocket: true,
  },
} satisfies Table;
