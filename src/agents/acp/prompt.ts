import fs from "node:fs";
import type { ContentBlock } from "@agentclientprotocol/sdk";
import { withoutNote } from "../../protocol/upload-rules.ts";
import type { OutgoingMessage } from "../adapter.ts";
import { IMAGE } from "../conversation/content.ts";
import { splitUploads, withNotes } from "../shared/uploads.ts";

/**
 * This invisible character keeps a leading slash from being a command. A space would not do, since some agents trim the
 * prompt.
 */
const NO_COMMAND = "\u200b";

/** What the timeline shows of a message. */
export interface Shown {
  text: string;
  pictures: string[];
  /** Without its slash. */
  command?: string;
}

export function commandOf({ as, text }: OutgoingMessage): string | undefined {
  return as === "command" ? /\/([\w:-]+)/.exec(text)?.[1] : undefined;
}

/** An agent that takes no pictures is told where they are. */
export function promptOf(message: OutgoingMessage, takesPictures: boolean): { prompt: ContentBlock[]; shown: Shown } {
  const split = splitUploads(message, "text");
  const pictures = takesPictures ? split.pictures : [];
  const text = takesPictures ? split.text : withNotes(split.text, split.pictures);
  const command = commandOf(message);
  const words = command ? text.trim() : text.replace(/^(?=\s*\/[^\s/]*(\s|$))/, NO_COMMAND);
  const images = (message.uploads ?? [])
    .filter(({ path }) => pictures.includes(path))
    .map(({ path, mediaType }) => ({
      type: "image" as const,
      mimeType: mediaType,
      data: fs.readFileSync(path, "base64"),
    }));
  return {
    prompt: [...(words.trim() ? [{ type: "text" as const, text: words }] : []), ...images],
    shown: { text: [withoutNote(text), ...pictures.map(() => IMAGE)].filter(Boolean).join("\n"), pictures, command },
  };
}
