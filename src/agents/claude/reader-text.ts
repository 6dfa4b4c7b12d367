import { IMAGE, tagged } from "../conversation/content.ts";
import type { Block } from "./records.ts";

/** What the text of a `user` record stands for. The CLI files much under that type that nobody typed. */
export type UserText =
  | { type: "prompt" | "shell" | "shell-output" | "notice" | "error"; text: string }
  | { type: "interrupt" | "hidden" };

/** How our own denials begin. The file has a rule's or a hook's denial in the same shape, so only this tells them apart. */
export const DENIED_BY_USER = "The user denied this.";

const INJECTED = /^\s*<(system-reminder|local-command-caveat|ide_opened_file|ide_selection|user-prompt-submit-hook)>/;
const PASTED = /\n{0,2}<pasted_content id="([^"]*)">\n?([\s\S]*?)\n?<\/pasted_content id="\1">\n?/g;

export function userText(blocks: Block[]): string {
  const text = blocks
    .flatMap((block) => (block.text === undefined || isInjected(block.text) ? [] : block.text))
    .join("\n");
  const unnamedImages = text.includes("[Image #") ? [] : blocks.filter((block) => block.type === "image");
  return [...unnamedImages.map(() => IMAGE), text].join(" ").trim();
}

/** `typed` says that the record is marked as a person's, whatever its text looks like. */
export function classify(text: string, typed: boolean): UserText {
  const tag = /^<([a-z-]+)>/.exec(text)?.[1];
  const command = tag?.startsWith("command-") ? tagged(text, "command-name") : undefined;
  if (command) {
    return { type: "prompt", text: `/${command.replace(/^\//, "")} ${tagged(text, "command-args") ?? ""}`.trim() };
  }
  if (typed) return { type: "prompt", text: unwrapPastes(text) };
  switch (tag) {
    case "bash-input":
      return { type: "shell", text: tagged(text, tag) ?? "" };
    case "bash-stdout":
    case "bash-stderr":
      return {
        type: "shell-output",
        text: [tagged(text, "bash-stdout"), tagged(text, "bash-stderr")].filter(Boolean).join("\n"),
      };
    case "local-command-stdout":
      return { type: "notice", text: (tagged(text, tag) ?? "").replace(/^\(no content\)$/, "") };
    case "local-command-stderr":
      return { type: "error", text: tagged(text, tag) ?? "" };
    case "task-notification":
      return { type: "notice", text: tagged(text, "summary") ?? "A background task finished" };
    default:
      if (text.startsWith("[Request interrupted by user")) return { type: "interrupt" };
      return text ? { type: "prompt", text: unwrapPastes(text) } : { type: "hidden" };
  }
}

export function toolOutput(text: string): string {
  const output = tagged(text, "tool_use_error") ?? text;
  const reminder = output.trimEnd().endsWith("</system-reminder>") ? output.lastIndexOf("<system-reminder>") : -1;
  return reminder < 0 ? output : output.slice(0, reminder);
}

function isInjected(text: string): boolean {
  const tag = INJECTED.exec(text)?.[1];
  return tag !== undefined && text.trimEnd().endsWith(`</${tag}>`);
}

function unwrapPastes(text: string): string {
  return text.replace(PASTED, "\n$2\n").trim();
}
