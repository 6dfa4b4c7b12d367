import fs from "node:fs/promises";
import type { Env } from "../../../platform/home.ts";
import type { SpecAttachment } from "../../../protocol/spec.ts";
import { Repository } from "../../changes/repository.ts";
import { listFiles } from "../../changes/search.ts";
import { recognise } from "../attachments.ts";
import type { Attachment, NamedBytes, PdfReader } from "../attachments.ts";
import { parseSpec } from "../document.ts";
import { withBlock } from "../edits.ts";
import { writeHints } from "./hints.ts";

interface Needs {
  readPdf: PdfReader;
  environment(): Promise<Env>;
}

/** Turns attachments into what an agent should know of them, and of the project that they are for. */
export class ComponentContext {
  readonly #root: string;
  readonly #needs: Needs;

  constructor(root: string, needs: Needs) {
    this.#root = root;
    this.#needs = needs;
  }

  /** The first that cannot be used is refused by name. */
  async recognise(files: NamedBytes[]): Promise<Attachment[]> {
    const found: Attachment[] = [];
    for (const file of files) found.push(await recognise(file, this.#needs.readPdf));
    return found;
  }

  /** A file that someone put beside the spec by hand may be anything, and then gets no hints. */
  async recogniseStored(stored: SpecAttachment[]): Promise<Attachment[]> {
    const found: Attachment[] = [];
    for (const { name, path } of stored) {
      const file = { name, bytes: await fs.readFile(path) };
      found.push(
        await recognise(file, this.#needs.readPdf, true).catch(() => ({ ...file, kind: "A file that cannot be read" })),
      );
    }
    return found;
  }

  /** A spec's text with its hints written anew. With no attachment it has none, unless they are asked for. */
  async inject(text: string, attachments: Attachment[], isAsked = false): Promise<string> {
    if (attachments.length === 0 && !isAsked) return withBlock(text, "hints", "");
    const { title, criteria, spans } = parseSpec(text);
    const described = spans.described ? text.slice(...spans.described).replace(/^(?!>).*$/gm, "") : "";
    const prose = [title, text.slice(...spans.lead), described, ...criteria.map((criterion) => criterion.text)].join(
      "\n",
    );
    return withBlock(text, "hints", await this.hints(prose, attachments));
  }

  async hints(prose: string, attachments: Attachment[]): Promise<string> {
    // Where git cannot say what is ignored, the folders are walked.
    const files = await Repository.find(this.#root, await this.#needs.environment())
      .then((repository) => listFiles(this.#root, repository))
      .catch(() => listFiles(this.#root, undefined));
    return writeHints(this.#root, files, prose, attachments);
  }
}
