import type { AgentRequest } from "../../agents/adapter.ts";
import { type SessionRecord } from "../../core/api.ts";
import { oneLine } from "../../protocol/text.ts";
import type { Parts } from "./parts.ts";
import type { TaskRecord } from "./table.ts";

const [ALLOW, DENY] = [
  { id: "allow", label: "Allow" },
  { id: "deny", label: "Deny" },
];
const ALWAYS = { id: "allow-project", label: "Always allow in this project" };
const SKIP = { id: "skip", label: "Start without it" };

const ROLES = {
  setUp: { name: "Set-up", when: "before the worker starts" },
  check: { name: "Check", when: "after each of the worker's turns" },
  dev: { name: "Dev server", when: "until the task lands" },
  teardown: { name: "Teardown", when: "when the task is removed" },
};

/** What the user must agree to before a task starts. These are requests of its session, like the agent's own. */
export class Approvals {
  readonly #parts: Parts;
  readonly #answered: () => void;

  constructor(parts: Parts, answered: () => void) {
    this.#parts = parts;
    this.#answered = answered;
  }

  /** Puts the task's open questions in the inbox, and takes the others out. True if there are none. */
  sync(task: TaskRecord): boolean {
    const { core, board } = this.#parts;
    // A task whose worker runs has nothing left to ask.
    const session =
      task.phase === "queued" && !core.lifecycle.get(task.id) ? core.records.table.find(task.id) : undefined;
    const requests = session ? [...this.#trust(task, session), ...this.#commands(task)] : [];
    // A client shows a request with its session, and has heard only of the live ones.
    if (session && requests.length > 0 && !board.requestOf(task.id)) core.records.publish(session);
    core.inbox.raise(task.id, "task", requests, `task ${task.id} ${task.attempt}`);
    return requests.length === 0;
  }

  /** The agent would ask about the worktree, and keep that throw-away path for ever. */
  #trust(task: TaskRecord, session: SessionRecord): AgentRequest[] {
    const { records, agents } = this.#parts.core;
    const { displayName, trust } = agents.adapter(session.adapter);
    if (session.trust || !trust) return [];
    const request: AgentRequest = {
      key: "trust",
      kind: "approval",
      title: "Trust this repository?",
      text: `${displayName} has not been told to trust ${task.repository}, whose settings can run programs. The task "${task.title}" needs that. Later tasks may ask again, until you trust the folder in ${displayName} itself.`,
      options: [{ ...ALLOW, label: "Trust it" }, DENY],
      answer: async ({ option }) => {
        if (option === ALLOW.id) records.table.save({ ...records.get(task.id), trust: true });
        else this.#stop(task, "The repository was not trusted. A retry asks again.");
        this.#answered();
      },
    };
    return [request];
  }

  #commands(task: TaskRecord): AgentRequest[] {
    const { board, worktrees } = this.#parts;
    const commands = [
      ...new Set([task.setUp, ...task.criteria, task.dev, task.teardown].flatMap((one) => one?.command ?? [])),
    ];
    const approved = commands.filter((command) => worktrees.isApproved(task, command));
    if (approved.some((command) => !task.approved.includes(command))) board.update(task, { approved });
    return commands
      .filter((command) => !approved.includes(command))
      .map((command): AgentRequest => {
        const isCheck = task.criteria.some((one) => one.command === command);
        const role =
          command === task.setUp?.command
            ? "setUp"
            : isCheck
              ? "check"
              : command === task.dev?.command
                ? "dev"
                : "teardown";
        const { name, when } = ROLES[role];
        const isAgents = isCheck && (task.ownChecks?.includes(command) ?? true);
        const source = isAgents ? "An agent chose" : "The project's .codetap.json names";
        return {
          key: `command ${command}`,
          kind: "approval",
          title: `Run this ${name.toLowerCase()} command?`,
          text: `${source} it for the task "${task.title}". It runs in the task's worktree ${when}, with your rights and no sandbox.`,
          tool: { name, category: "shell", summary: oneLine(command, 200), input: command },
          options: [ALLOW, ALWAYS, ...(isAgents ? [] : [SKIP]), DENY],
          answer: async ({ option }) => {
            if (option === ALWAYS.id) board.table.allow(task.repository, command);
            if (option === DENY.id) this.#stop(task, "One of its commands was denied. A retry asks again.");
            // The tasks of a race have the same commands, so one answer does for all that ask.
            else
              for (const one of board.raceOf(task).filter(({ phase }) => phase === "queued"))
                board.update(
                  one,
                  option === SKIP.id ? without(one, command) : { approved: [...one.approved, command] },
                );
            this.#answered();
          },
        };
      });
  }

  #stop(task: TaskRecord, reason: string): void {
    this.#parts.board.move(task, "stopped", { reason });
  }
}

function without({ setUp, dev, teardown, criteria }: TaskRecord, command: string): Partial<TaskRecord> {
  return {
    setUp: setUp?.command === command ? undefined : setUp,
    dev: dev?.command === command ? undefined : dev,
    teardown: teardown?.command === command ? undefined : teardown,
    criteria: criteria.filter((one) => one.command !== command),
  };
}
