import fs from "node:fs";
import { join } from "node:path";
import { commandsOf } from "./commands.ts";
import { languagesOf } from "./languages.ts";
import { MULTIMODAL_SKILL, WORKFLOW_SKILL } from "./skills.ts";

const GUIDES = ["CONTRIBUTING.md", ".github/CONTRIBUTING.md", "ARCHITECTURE.md", "STYLE.md", ".editorconfig"];

/** The same for every agent, since one may read another's file too. It names the skills: not every agent describes them. */
export async function conventionsOf(root: string): Promise<string> {
  const languages = await languagesOf(root);
  const commands = commandsOf(root);
  const guides = GUIDES.filter((name) => fs.existsSync(join(root, name))).map((name) => `\`${name}\``);
  const facts = [
    ...(languages.length > 0 ? [`Languages: ${languages.join(", ")}.`] : []),
    ...commands.map(({ purpose, command }) => `${purpose}: \`${command}\``),
    ...(guides.length > 0 ? [`Follow ${guides.join(", ")}.`] : []),
    "Write new code in the style of the code around it.",
    commands.length > 0
      ? "Run the commands above that check your change before you say that it is done."
      : "No test or lint command was found. Ask the user how a change is checked.",
  ];
  return `## Project conventions

${facts.map((fact) => `- ${fact}`).join("\n")}

## Specs

- A feature is described in \`specs/NNN-slug/spec.md\`, with acceptance criteria. To write one or carry one out, use the skill \`${WORKFLOW_SKILL}\`.
- When the user gives a picture, a PDF or design tokens, use the skill \`${MULTIMODAL_SKILL}\`.
- Only the user approves a spec. Never edit an approved one: the approved copy is the one that counts.
`;
}
