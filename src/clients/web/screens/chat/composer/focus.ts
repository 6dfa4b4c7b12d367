import { type RefObject, useEffect } from "react";
import { useKeyboard } from "../../../lib/layout.ts";
import { useRoute, useVisit } from "../../../lib/router.ts";

/**
 * With a keyboard, what is typed in a chat is a message and never a shortcut. On a phone the keys would cover the chat.
 * `inFront` names a sheet or a request, which may take the focus along when it goes.
 */
export function useComposerFocus(box: RefObject<HTMLTextAreaElement | null>, inFront: string | undefined): void {
  const isChat = useRoute().screen === "chat";
  const visit = useVisit();
  const hasKeyboard = useKeyboard();
  useEffect(() => {
    if (isChat && hasKeyboard) box.current?.focus();
  }, [box, isChat, visit, hasKeyboard]);
  useEffect(() => {
    function reclaim(): void {
      if (document.activeElement === document.body) box.current?.focus();
    }
    return inFront && hasKeyboard ? reclaim : undefined;
  }, [box, inFront, hasKeyboard]);
}
