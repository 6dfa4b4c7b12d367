import { z } from "zod";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Choices } from "../../protocol/session.ts";
import { oneLine } from "../../protocol/text.ts";
import type { Rpc } from "./rpc.ts";
import type { Thread } from "./thread.ts";
import { forkThread } from "./threads.ts";

export interface CommandScope {
  rpc: Rpc;
  thread: Thread;
  cwd: string;
  /** Makes another thread the session's, and moves the UI to it. With no id, a new one. */
  switchThread(id?: string): Promise<void>;
  quit(): void;
}

/** The app-server takes a slash as text, so each command is a protocol call. */
const COMMANDS: Record<string, { description: string; run(scope: CommandScope, argument: string): Promise<unknown> }> =
  {
    clear: { description: "Start a new conversation", run: (scope) => scope.switchThread() },
    new: { description: "Start a new conversation", run: (scope) => scope.switchThread() },
    compact: {
      description: "Replace the context with a summary",
      run: ({ rpc, thread }) => rpc.call("thread/compact/start", { threadId: thread.id }),
    },
    exit: { description: "End this session", run: async (scope) => scope.quit() },
    fork: {
      description: "Go on in a copy of this conversation",
      run: async (scope) => scope.switchThread(await forkThread(scope.rpc, scope.thread.id)),
    },
    model: {
      description: "Choose the model",
      run: ({ thread }, model) => thread.configure({ model: required(model, "/model NAME") }),
    },
    plan: {
      description: "Switch to plan mode, and plan what you describe",
      async run({ thread }, prompt) {
        await thread.configure({ permissionMode: "plan" });
        if (prompt) await thread.startTurn(prompt);
      },
    },
    quit: { description: "End this session", run: async (scope) => scope.quit() },
    rename: {
      description: "Name this conversation",
      run: ({ rpc, thread }, name) =>
        rpc.call("thread/name/set", { threadId: thread.id, name: required(name, "/rename NAME") }),
    },
    review: {
      description: "Review the uncommitted changes, or what you describe",
      run({ rpc, thread }, instructions) {
        const target = instructions ? { type: "custom", instructions } : { type: "uncommittedChanges" };
        return rpc.call("review/start", { threadId: thread.id, target });
      },
    },
    stop: {
      description: "End the commands that still run in the background",
      run: ({ rpc, thread }) => rpc.call("thread/backgroundTerminals/clean", { threadId: thread.id }),
    },
  };

const Skills = z.object({
  data: z.array(
    z.object({ skills: z.array(z.object({ name: z.string(), description: z.string(), enabled: z.boolean() })) }),
  ),
});
const Models = z.object({
  data: z.array(
    z.object({
      id: z.string(),
      displayName: z.string(),
      supportedReasoningEfforts: z.array(z.object({ reasoningEffort: z.string() })),
    }),
  ),
});

/** Finds the command first, so that an unknown one fails before anything is sent. */
export async function findCommand(scope: CommandScope, text: string): Promise<() => Promise<unknown>> {
  const [, name = "", argument = ""] = /^\s*\/(\S*)\s*(.*)$/s.exec(text) ?? [];
  const command = Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : undefined;
  if (command) return () => command.run(scope, argument.trim());
  if ((await listSkills(scope.rpc, scope.cwd)).some((skill) => skill.name === name)) {
    return () => scope.thread.startTurn(`$${name} ${argument}`.trim());
  }
  const known = Object.keys(COMMANDS).map((other) => `/${other}`);
  throw new CodeTapError(
    "unsupported",
    `Codex has no /${name} away from its terminal. It has ${known.join(", ")} and your skills.`,
  );
}

export async function listChoices(rpc: Rpc, cwd: string): Promise<Omit<Choices, "modes">> {
  const [models, skills] = await Promise.all([rpc.call("model/list", {}), listSkills(rpc, cwd)]);
  return {
    models: Models.parse(models).data.map(({ id, displayName, supportedReasoningEfforts }) => {
      return {
        id,
        label: displayName,
        efforts: supportedReasoningEfforts.map(({ reasoningEffort }) => reasoningEffort),
      };
    }),
    commands: [...Object.entries(COMMANDS).map(([name, { description }]) => ({ name, description })), ...skills],
  };
}

async function listSkills(rpc: Rpc, cwd: string): Promise<Choices["commands"]> {
  const skills = Skills.parse(await rpc.call("skills/list", { cwds: [cwd] })).data.flatMap((entry) => entry.skills);
  return skills
    .filter(({ enabled }) => enabled)
    .map(({ name, description }) => ({ name, description: oneLine(description, 120) }));
}

function required(argument: string, usage: string): string {
  if (!argument) throw new CodeTapError("bad_request", `Write it as ${usage}.`);
  return argument;
}
