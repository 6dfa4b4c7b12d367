import { type RefObject, useEffect } from "react";
import { useKeyboard } from "../../../lib/layout.ts";
import { useQueryString, useRoute } from "../../../lib/router.ts";

/** With a keyboard, what is typed in a chat is a message and never a shortcut. On a phone the keys would cover the chat. */
export function useFocusWhenOpened(box: RefObject<HTMLTextAreaElement | null>): void {
  const isChat = useRoute().screen === "chat";
  const query = useQueryString();
  const hasKeyboard = useKeyboard();
  useEffect(() => {
    if (isChat && hasKeyboard) box.current?.focus();
  }, [box, isChat, query, hasKeyboard]);
}
