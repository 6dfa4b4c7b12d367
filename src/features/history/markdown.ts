import type { ConversationFile } from "../../agents/conversation/format.ts";
import type { Image } from "../../agents/conversation/images.ts";
import { readEntries } from "../../agents/conversation/page.ts";
import { withAccount } from "../../protocol/account-text.ts";
import type { Picture } from "../../protocol/history.ts";
import type { Item } from "../../protocol/item.ts";
import type { Session } from "../../protocol/session.ts";
import { codeBlock, plainText } from "../../protocol/text.ts";
import { isOutputRedundant, questionText, statusLabel, usersWords } from "../../protocol/tool-text.ts";

const PAGE_ITEMS = 500;

/** The whole conversation, with whole tool output and its pictures, a page at a time. */
export async function* exportMarkdown(
  session: Session,
  agentName: string,
  { format, path }: ConversationFile,
  pictureOf: (image: Image) => Promise<Picture | undefined>,
): AsyncGenerator<string> {
  const about = [
    withAccount(agentName, session.account),
    session.model,
    session.cwd,
    new Date(session.lastModified).toISOString(),
    session.conversationId,
  ];
  yield `# ${escaped(session.title)}\n\n${about.flatMap((fact) => (fact ? escaped(fact) : [])).join(" · ")}\n`;
  // Only reading from the end shows what was rewound, so the pages are found first.
  const newest = await readEntries(format, path, { limit: PAGE_ITEMS, detail: "whole" });
  const cursors: string[] = [];
  for (let { before } = newest; before !== null;) {
    cursors.push(before);
    ({ before } = await readEntries(format, path, { limit: PAGE_ITEMS, before, detail: "text" }));
  }
  let speaker: string | undefined;
  for (const before of [...cursors.toReversed(), undefined]) {
    const page =
      before === undefined ? newest : await readEntries(format, path, { limit: PAGE_ITEMS, before, detail: "whole" });
    for (const { item, images = [] } of page.entries) {
      const now = item.kind === "notice" ? speaker : item.kind === "user" ? "You" : agentName;
      if (now !== speaker || item.kind === "user") yield `\n## ${now}\n`;
      speaker = now;
      yield `\n${render(item)}\n`;
      for (const picture of await Promise.all(images.map(pictureOf))) {
        if (picture) yield `\n![Image](data:${picture.mediaType};base64,${picture.base64.replace(/[^\w+/=-]/g, "")})\n`;
      }
      const words = item.kind === "tool" && usersWords(item);
      if (words) yield `\n## You\n\n${quoted(plainText(words))}\n`;
      if (words) speaker = "You";
    }
  }
}

function render(item: Item): string {
  switch (item.kind) {
    case "user":
      return quoted(plainText(item.text));
    case "assistant":
      return plainText(item.text);
    case "thinking":
      return quoted(`*Thinking*\n\n${plainText(item.text)}`);
    case "notice":
      return `*${item.level === "error" ? "Error: " : ""}${escaped(item.text)}*`;
    case "tool": {
      const blocks = [
        item.diff ? fenced(item.diff, "diff") : item.input && fenced(questionText(item) ?? item.input),
        item.output && !isOutputRedundant(item) && fenced(item.output),
      ];
      return [`**${escaped(item.name)}** ${escaped(item.summary)} (${statusLabel(item)})`, ...blocks]
        .filter(Boolean)
        .join("\n\n");
    }
  }
}

function quoted(text: string): string {
  return `> ${text.replaceAll("\n", "\n> ")}`;
}

function fenced(text: string, language?: string): string {
  return codeBlock(plainText(text), language);
}

function escaped(text: string): string {
  return plainText(text)
    .replace(/\s+/g, " ")
    .replace(/[\\`*_[\]<>&~]/g, "\\$&");
}
