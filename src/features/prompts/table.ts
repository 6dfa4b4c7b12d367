import { sha256 } from "../../platform/secrets.ts";
import type { Database } from "../../platform/sqlite/database.ts";
import type { SavedPrompt } from "../../protocol/prompt.ts";

/** Texts that the user sends often. They are kept here, so that every device has them. */
export class PromptTable {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Newest first. */
  all(): SavedPrompt[] {
    return this.#db.all("SELECT id, text FROM prompts ORDER BY rowid DESC");
  }

  /** The same text again makes no second one. */
  save(text: string): SavedPrompt {
    const id = sha256(text).slice(0, 16);
    this.#db.run("INSERT OR IGNORE INTO prompts VALUES (?, ?)", id, text);
    return { id, text };
  }

  remove(id: string): void {
    this.#db.run("DELETE FROM prompts WHERE id = ?", id);
  }
}
