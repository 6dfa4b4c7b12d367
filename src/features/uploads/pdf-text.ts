// A program of its own: it prints the text of the PDF that it is given. The daemon is spared the library's memory, and
// whatever a broken file does to it.
import { readFileSync } from "node:fs";
import { extractText, getDocumentProxy } from "unpdf";

async function main(): Promise<void> {
  const bytes = new Uint8Array(readFileSync(process.argv[2] ?? ""));
  const { text: pages } = await extractText(await getDocumentProxy(bytes, { verbosity: 0 }));
  if (pages.some((page) => page.trim()))
    process.stdout.write(pages.map((page, index) => `--- Page ${index + 1} ---\n${page}\n`).join(""));
}

// A failure ends the process, and its parent goes on without the text.
void main();
