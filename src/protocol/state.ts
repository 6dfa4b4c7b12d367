import type { Change, HistoryChange, LimitsChange, MachinesChange, Snapshot } from "./events.ts";
import type { Timeline } from "./item.ts";
import type { JoinedMachine } from "./joined-machine.ts";
import type { Message } from "./message.ts";
import type { OpenRequest } from "./request.ts";
import type { Session } from "./session.ts";
import type { Task } from "./task.ts";
import { EMPTY_TIMELINE, reduceTimeline } from "./timeline.ts";
import type { Limit } from "./usage.ts";

/** What a client knows, built from a snapshot and the changes after it. */
export interface LiveState {
  machines?: readonly JoinedMachine[];
  limits?: readonly Limit[];
  sessions: Readonly<Record<string, Session>>;
  /** Longest wait first. */
  requests: readonly OpenRequest[];
  /** Unsettled messages, in the order they will go. */
  messages: readonly Message[];
  /** Newest first. */
  tasks: readonly Task[];
  /** Of watched sessions only. */
  timelines: Readonly<Record<string, Timeline>>;
  /** A new object each time the saved sessions should be listed again. */
  history?: Omit<HistoryChange, "type">;
  /** A new object each time reviews should be listed again. */
  reviewed?: object;
  /** The same for checkpoints and restores. */
  recorded?: object;
  /** Likewise for pull requests. */
  proposed?: object;
}

export const EMPTY_STATE: LiveState = { sessions: {}, requests: [], messages: [], tasks: [], timelines: {} };

export function isSettled(message: Message): boolean {
  return message.state === "delivered" || message.state === "cancelled";
}

/** Scheduled messages come after the others, by their times. */
export function byDeparture(a: Message, b: Message): number {
  return (a.sendAt ?? 0) - (b.sendAt ?? 0) || a.position - b.position;
}

/** Old timelines stay on screen until the `timeline` changes that follow a reconnect replace them. */
export function applySnapshot(state: LiveState, snapshot: Snapshot): LiveState {
  return {
    machines: snapshot.machines,
    limits: snapshot.limits,
    sessions: Object.fromEntries(snapshot.sessions.map((session) => [session.sessionId, session])),
    requests: snapshot.requests,
    messages: snapshot.messages,
    tasks: snapshot.tasks,
    timelines: state.timelines,
    reviewed: {},
    recorded: {},
    proposed: {},
  };
}

export function applyChange(
  state: LiveState,
  change: Change | HistoryChange | LimitsChange | MachinesChange,
): LiveState {
  switch (change.type) {
    case "session":
      return { ...state, sessions: { ...state.sessions, [change.session.sessionId]: change.session } };
    case "session.removed": {
      const { [change.sessionId]: _removed, ...sessions } = state.sessions;
      return { ...state, sessions };
    }
    case "machines":
      return { ...state, machines: change.machines };
    case "limits":
      return { ...state, limits: change.limits };
    case "history": {
      // Any saved session may be among those that changed, so what was heard of them earlier no longer counts.
      const held = new Set([...state.messages, ...state.requests].map(({ sessionId }) => sessionId));
      const current = Object.entries(state.sessions).filter(
        ([id, one]) => one.state !== "saved" || one.limitWait !== undefined || held.has(id),
      );
      return { ...state, sessions: Object.fromEntries(current), history: { progress: change.progress } };
    }
    case "request.opened": {
      const requests = upsert(state.requests, change.request, ({ id }) => id === change.request.id);
      return { ...state, requests: requests.toSorted((a, b) => a.since - b.since) };
    }
    case "request.closed":
      return { ...state, requests: state.requests.filter(({ id }) => id !== change.id) };
    case "message": {
      const { message } = change;
      const same = (other: Message): boolean => other.id === message.id && other.sessionId === message.sessionId;
      const messages = upsert(state.messages, message, same).filter((other) => !isSettled(other));
      return { ...state, messages: messages.toSorted((a, b) => a.position - b.position) };
    }
    case "task": {
      const tasks = upsert(state.tasks, change.task, ({ taskId }) => taskId === change.task.taskId);
      return { ...state, tasks: tasks.toSorted((a, b) => b.createdAt - a.createdAt) };
    }
    case "task.removed":
      return { ...state, tasks: state.tasks.filter(({ taskId }) => taskId !== change.taskId) };
    case "review":
      return { ...state, reviewed: {} };
    case "files":
      return { ...state, recorded: {} };
    case "pull-request":
      return { ...state, proposed: {} };
    case "timeline":
      return withTimeline(state, change.sessionId, reduceTimeline(EMPTY_TIMELINE, change));
    case "item.added":
    case "item.updated":
    case "item.delta":
    case "item.removed": {
      const timeline = state.timelines[change.sessionId];
      return timeline ? withTimeline(state, change.sessionId, reduceTimeline(timeline, change)) : state;
    }
    default:
      // A newer daemon may send changes that this client has never heard of.
      return state;
  }
}

function withTimeline(state: LiveState, sessionId: string, timeline: Timeline): LiveState {
  return { ...state, timelines: { ...state.timelines, [sessionId]: timeline } };
}

function upsert<T>(list: readonly T[], value: T, same: (other: T) => boolean): T[] {
  const index = list.findIndex(same);
  return index < 0 ? [...list, value] : list.with(index, value);
}
