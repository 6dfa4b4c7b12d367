import { ClaudeFile } from "./claude-file.ts";
import type { World } from "./world.ts";

const PROJECTS = ["shop", "api", "website", "mobile", "billing"];
const WORK = [
  ["Upgrade the router", "The router is upgraded, and all tests pass."],
  ["Why is the search slow?", "It reads every row twice. An index on `created_at` ends that."],
  ["Write the release notes", "The notes are in `CHANGELOG.md`."],
  ["Remove the old flags", "Four flags are gone, with their tests."],
  ["Make the form accessible", "Each field has a label now, and errors are announced."],
  ["Explain the retry logic", "A call is tried three times, with a growing pause."],
] as const;

/** Thirty saved sessions in five projects. It gives the projects' folders. */
export async function addCrowd(world: World): Promise<string[]> {
  const folders: string[] = [];
  for (const name of PROJECTS) folders.push(await world.project(name));
  for (const [prompt, reply] of WORK)
    for (const [index, cwd] of folders.entries())
      new ClaudeFile(world, cwd).prompt(`${prompt} (${PROJECTS[index]})`).reply(reply).save();
  return folders;
}
