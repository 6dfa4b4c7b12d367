import type { Command } from "commander";
import { connect } from "./daemon-control.ts";
import { taskNamed } from "./names.ts";
import type { Stakes } from "./names.ts";

const STAKES: Record<string, Stakes> = { show: "reads", land: "destroys", keep: "destroys", remove: "destroys" };

/** Lets a command whose first argument is a task's id take a part of its title too. Its action gets the id. */
export function takeTaskTitle(command: Command): Command {
  return command.hook("preAction", async ({ args: [name = ""], processedArgs }) => {
    processedArgs[0] = await taskNamed(await connect(), name, STAKES[command.name()] ?? "acts");
  });
}
