import { Database } from "../../platform/sqlite/database.ts";
import { COUNTS_SCHEMA } from "./counts.ts";
import { TOKENIZER } from "./words.ts";

/**
 * The index holds nothing that the agents' files do not, but for the token counts of deleted ones. To change its tables,
 * or what the readers make of a file, add an entry that drops them and makes them anew.
 */
const SCHEMA = [
  `CREATE TABLE files (
     id INTEGER PRIMARY KEY,
     path TEXT NOT NULL UNIQUE,
     stamp TEXT NOT NULL,
     modified_at INTEGER NOT NULL,
     adapter TEXT NOT NULL,
     conversation_id TEXT,
     rank REAL NOT NULL,
     listing TEXT,
     problem TEXT,
     unread INTEGER NOT NULL,
     mark TEXT
   ) STRICT;
   CREATE INDEX files_by_conversation ON files (conversation_id, adapter);
   CREATE INDEX files_unread ON files (modified_at) WHERE unread;
   CREATE INDEX files_with_problem ON files (path) WHERE problem IS NOT NULL;

   CREATE TABLE passages (id INTEGER PRIMARY KEY, last_offset INTEGER NOT NULL, texts TEXT NOT NULL) STRICT;
   CREATE VIRTUAL TABLE search USING fts5 (
     tokens, content = '', contentless_delete = 1, tokenize = "${TOKENIZER.replaceAll('"', '""')}"
   )`,

  // Listings have gained fields, so each file is listed again.
  "UPDATE files SET stamp = ''",
  COUNTS_SCHEMA,
];

/** A passage's id is its file's times this, plus its number. Number 0 holds the title and the folder's name. */
export const PASSAGES_PER_FILE = 2 ** 20;

/** A prompt or a reply: where its record begins, its item's id, and its text. */
export type Text = [offset: number, itemId: string, text: string];

export function openIndex(path: string): Database {
  return new Database(path, SCHEMA);
}
