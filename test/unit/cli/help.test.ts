import type { Command } from "commander";
import { expect, test } from "vitest";
import { createProgram } from "../../../src/clients/cli/program.ts";

function withDescendants(command: Command): Command[] {
  return [command, ...command.commands.flatMap(withDescendants)];
}

test("every command's help fits 80 columns", () => {
  const lines = withDescendants(createProgram([])).flatMap((command) =>
    command
      .configureOutput({ getOutHelpWidth: () => 80 })
      .helpInformation()
      .split("\n"),
  );
  expect(lines.filter((line) => line.length > 80)).toEqual([]);
});
