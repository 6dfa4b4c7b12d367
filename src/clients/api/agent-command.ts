import { resolve } from "node:path";

/** An agent runs in each session's folder, so a program such as `./agent` is named from the caller's. */
export function withWholePath([program = "", ...args]: string[]): string[] {
  return [program.includes("/") && !program.startsWith("~/") ? resolve(program) : program, ...args];
}
