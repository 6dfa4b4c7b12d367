import { poll } from "../../platform/async.ts";
import { listProcesses } from "../../platform/processes.ts";
import type { ProcessInfo } from "../../platform/processes.ts";
import type { DriverContext, Unfinished } from "../adapter.ts";
import type { View } from "./view.ts";

const SHELL = /^\S*sh( -\S+)* -\w*c /;
/** An idle agent still runs programs of its own, such as `git` and a status line. They end soon. */
const ERRAND_MS = 1500;

/**
 * Finds the commands that still run. It works for an agent that gives each command a process group, and keeps its MCP
 * servers in its own group.
 */
export async function unfinishedWork({ pid, launch }: DriverContext, view: View | undefined): Promise<Unfinished> {
  // Our hooks name the launch's folder.
  const look = async (): Promise<Map<number, string>> => commandsOf(pid, await listProcesses(), launch.folder);
  let commands = await look();
  const haveEnded = async (): Promise<boolean> => {
    commands = new Map([...(await look())].filter(([own]) => commands.has(own)));
    return commands.size === 0;
  };
  if (commands.size > 0) await poll(haveEnded, ERRAND_MS, 100);
  return { commands: [...commands.values()], hasDraft: view?.kind === "composer" && view.draft !== "" };
}

function commandsOf(agent: number, processes: ProcessInfo[], ignored: string): Map<number, string> {
  const childrenOf = (parent: number): ProcessInfo[] => processes.filter((child) => child.parent === parent);
  const leadersUnder = (parent: number): ProcessInfo[] =>
    childrenOf(parent).flatMap((child) => (child.group === agent ? leadersUnder(child.pid) : [child]));
  // The shell's own command line has a long preamble, so the program that runs in it is named instead.
  const nameOf = ({ pid, command }: ProcessInfo): string => {
    const [child] = SHELL.test(command) ? childrenOf(pid) : [];
    return child ? nameOf(child) : command;
  };
  const leaders = leadersUnder(agent).filter(({ command }) => !command.includes(ignored));
  return new Map(leaders.map((leader) => [leader.pid, nameOf(leader)]));
}
