/** Some browsers read the blob only after the user has confirmed the download. */
const KEPT_MS = 120_000;

export function saveFile(title: string, extension: string, content: Blob): void {
  const name = Array.from(title.replace(/[^\p{L}\p{M}\p{N}]+/gu, "-"))
    .slice(0, 60)
    .join("")
    .replace(/^-|-$/g, "");
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download: `${name || "conversation"}.${extension}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}
