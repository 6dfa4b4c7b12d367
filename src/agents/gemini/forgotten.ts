import { readText, parseJson } from "../../platform/files.ts";
import { isRecord, parse, stringField } from "../conversation/lenient.ts";
import { listField } from "../conversation/tool-call.ts";
import { promptText } from "./reader-text.ts";
import { Message } from "./records.ts";

/** Gemini takes back a prompt that failed or was interrupted, and will not resume a conversation that has none left. */
export function isForgotten(path: string): boolean {
  /** In order: each message, and whether it is a prompt. */
  let messages: [id: string, isPrompt: boolean][] = [];
  const add = (record: unknown): void => {
    const message = parse(Message, record);
    if (message) messages.push([message.id, message.type === "user" && promptText(message) !== ""]);
  };
  for (const record of (readText(path) ?? "").split("\n").map(parseJson).filter(isRecord)) {
    const [rewound, removed] = [stringField(record, "$rewindTo"), listField(record.$patch, "removeIds")];
    const isReplaced = isRecord(record.$set) && Array.isArray(record.$set.messages);
    if (rewound)
      messages.length = Math.max(
        0,
        messages.findIndex(([id]) => id === rewound),
      );
    messages = isReplaced ? [] : messages.filter(([id]) => !removed.includes(id));
    [record, ...listField(record.$set, "messages")].forEach(add);
  }
  return !messages.some(([, isPrompt]) => isPrompt);
}
