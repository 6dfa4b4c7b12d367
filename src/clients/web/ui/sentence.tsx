import type { ReactNode } from "react";

/** One of the daemon's messages, which put commands between backticks. */
export function Sentence({ text }: { text: string }): ReactNode {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part));
}
