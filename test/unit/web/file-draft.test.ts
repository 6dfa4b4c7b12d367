import { expect, test } from "vitest";
import { onlyPromptFiles, type Picked } from "../../../src/clients/web/lib/picked-files.ts";
import { FileDraft } from "../../../src/clients/web/lib/file-draft.ts";

const picture = (name: string, mediaType = "image/png"): Picked => ({ name, mediaType, base64: "" });
const namesOf = ({ state }: FileDraft): string[] => state.get().files.map(({ name }) => name);

function opener(kept: Blob | undefined): () => FileDraft {
  return () => new FileDraft({ read: async () => kept, write: (blob) => (kept = blob) });
}

test("changes that overlap all count, in their order, and survive a reload", async () => {
  const open = opener(new Blob([JSON.stringify([picture("kept"), picture("unwanted")])]));
  const draft = open();
  expect(draft.state.get().pending).toBe(1);
  await draft.add(async (files) => [...files, picture("early")]);

  let finish = (): void => undefined;
  const slow = new Promise<void>((resolve) => (finish = resolve));
  void draft.add((files) => slow.then(() => [...files, picture("slow")]));
  void draft.add(async (files) => [...files, picture("quick")]);
  const removed = draft.remove(draft.state.get().files.slice(1, 2));
  finish();
  await removed;
  expect([namesOf(draft), draft.state.get().pending]).toEqual([["kept", "early", "slow", "quick"], 0]);

  const again = open();
  await again.remove([]);
  expect(namesOf(again)).toEqual(namesOf(draft));
});

test("a file that is refused costs no other, and its error goes with the next change", async () => {
  const draft = opener(undefined)();
  void draft.add(async (files) => onlyPromptFiles([...files, picture("notes.txt", "text/plain")]));
  await draft.add(async (files) => [...files, picture("good")]);
  expect(draft.state.get()).toMatchObject({ files: [{ name: "good" }], error: expect.stringContaining("notes.txt") });
  await draft.remove(draft.state.get().files);
  expect(draft.state.get()).toEqual({ files: [], pending: 0 });
});
