/** Number N is the Nth entry. Add to the end; never edit one that was released. */
export const MIGRATIONS: readonly string[] = [
  `CREATE TABLE sessions (
     id TEXT PRIMARY KEY,
     adapter TEXT NOT NULL,
     cwd TEXT NOT NULL,
     project TEXT NOT NULL,
     conversation_id TEXT,
     title TEXT,
     first_prompt TEXT,
     modified_at INTEGER NOT NULL,
     details TEXT NOT NULL
   ) STRICT;
   CREATE UNIQUE INDEX sessions_by_conversation ON sessions (conversation_id, adapter);
   CREATE INDEX sessions_by_age ON sessions (modified_at DESC, id DESC);

   CREATE TABLE session_aliases (
     alias TEXT PRIMARY KEY,
     session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE
   ) STRICT;

   CREATE TABLE launches (
     id TEXT PRIMARY KEY,
     session_id TEXT NOT NULL UNIQUE REFERENCES sessions ON DELETE CASCADE,
     token_hash TEXT NOT NULL UNIQUE,
     details TEXT NOT NULL
   ) STRICT;

   CREATE TABLE messages (
     position INTEGER NOT NULL,
     session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
     id TEXT NOT NULL,
     state TEXT NOT NULL,
     details TEXT NOT NULL,
     PRIMARY KEY (session_id, id)
   ) STRICT;
   CREATE INDEX messages_unsettled ON messages (session_id, position) WHERE state NOT IN ('delivered', 'cancelled');

   CREATE TABLE requests (
     id TEXT PRIMARY KEY,
     since INTEGER NOT NULL
   ) STRICT;

   CREATE TABLE devices (
     id TEXT PRIMARY KEY,
     name TEXT NOT NULL,
     token_hash TEXT NOT NULL UNIQUE,
     paired_at INTEGER NOT NULL,
     last_seen INTEGER NOT NULL
   ) STRICT;

   CREATE TABLE pairings (
     code_hash TEXT PRIMARY KEY,
     expires_at INTEGER NOT NULL,
     made_by TEXT REFERENCES devices ON DELETE CASCADE
   ) STRICT`,
  `CREATE TABLE prompts (
     id TEXT PRIMARY KEY,
     text TEXT NOT NULL
   ) STRICT`,

  `ALTER TABLE sessions ADD COLUMN name TEXT;
   ALTER TABLE sessions ADD COLUMN pinned INTEGER NOT NULL DEFAULT 0;
   ALTER TABLE sessions ADD COLUMN archived INTEGER NOT NULL DEFAULT 0;
   ALTER TABLE sessions ADD COLUMN only_found INTEGER NOT NULL DEFAULT 0;
   ALTER TABLE sessions ADD COLUMN stamp TEXT;
   DROP INDEX sessions_by_age;
   CREATE INDEX sessions_by_age ON sessions (modified_at DESC, id DESC, archived, adapter, pinned, conversation_id, only_found);
   CREATE INDEX sessions_by_project ON sessions (project, modified_at DESC, id DESC, archived, adapter, pinned);
   CREATE INDEX sessions_by_file ON sessions (details ->> 'conversationPath');
   CREATE INDEX sessions_of_ours ON sessions (modified_at DESC, id DESC) WHERE NOT only_found`,

  `CREATE TABLE push_keys (
     public_key TEXT NOT NULL,
     private_key TEXT NOT NULL
   ) STRICT;

   CREATE TABLE push_subscribers (
     device_id TEXT PRIMARY KEY REFERENCES devices ON DELETE CASCADE,
     details TEXT NOT NULL
   ) STRICT;

   CREATE TABLE push_told (
     tag TEXT NOT NULL,
     device_id TEXT NOT NULL REFERENCES push_subscribers ON DELETE CASCADE,
     PRIMARY KEY (tag, device_id)
   ) STRICT`,

  `CREATE TABLE trims (
     session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
     state TEXT NOT NULL,
     details TEXT NOT NULL
   ) STRICT`,

  `CREATE TABLE specs (
     project TEXT NOT NULL,
     id TEXT NOT NULL,
     details TEXT NOT NULL,
     PRIMARY KEY (project, id)
   ) STRICT;

   CREATE TABLE spec_checks (
     project TEXT NOT NULL,
     id TEXT NOT NULL,
     root TEXT NOT NULL,
     details TEXT NOT NULL,
     PRIMARY KEY (project, id, root),
     FOREIGN KEY (project, id) REFERENCES specs ON DELETE CASCADE
   ) STRICT`,

  `CREATE TABLE machines (
     id TEXT PRIMARY KEY,
     details TEXT NOT NULL
   ) STRICT;

   CREATE TABLE identity (id TEXT NOT NULL) STRICT;
   INSERT INTO identity VALUES (lower(hex(randomblob(6))))`,

  `CREATE TABLE reviews (
     session_id TEXT PRIMARY KEY,
     review_of TEXT NOT NULL,
     details TEXT NOT NULL
   ) STRICT;
   CREATE INDEX reviews_by_subject ON reviews (review_of)`,

  `CREATE TABLE tasks (
     id TEXT PRIMARY KEY,
     details TEXT NOT NULL
   ) STRICT;

   CREATE TABLE allowed_commands (
     repository TEXT NOT NULL,
     command TEXT NOT NULL,
     PRIMARY KEY (repository, command)
   ) STRICT`,

  `CREATE INDEX sessions_archived ON sessions (archived) WHERE archived`,

  `CREATE TABLE turns (
     id TEXT PRIMARY KEY,
     session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
     message_id TEXT,
     details TEXT NOT NULL,
     prompt TEXT,
     reply TEXT,
     cut_reply TEXT
   ) STRICT;
   CREATE INDEX turns_by_session ON turns (session_id);
   CREATE INDEX turns_by_message ON turns (session_id, message_id);
   CREATE INDEX turns_cut ON turns (session_id) WHERE cut_reply IS NOT NULL;

   CREATE TABLE holds (
     session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
     owner TEXT NOT NULL,
     details TEXT NOT NULL,
     PRIMARY KEY (session_id, owner)
   ) STRICT;

   ALTER TABLE messages ADD COLUMN held_by TEXT;
   ALTER TABLE messages ADD COLUMN size INTEGER NOT NULL DEFAULT 0;
   ALTER TABLE messages ADD COLUMN tried_at INTEGER;
   UPDATE messages SET
     held_by = iif(state = 'queued' AND details ->> 'held', 'ended', NULL),
     size = length(details ->> 'text'),
     tried_at = details ->> 'triedAt';
   INSERT OR IGNORE INTO holds
     SELECT session_id, 'ended', json_object('reason', details ->> 'reason', 'scope', 'earlier')
     FROM messages WHERE held_by IS NOT NULL AND session_id IN (SELECT id FROM sessions);
   DROP INDEX messages_unsettled;
   CREATE INDEX messages_unsettled ON messages (session_id, position, size) WHERE state NOT IN ('delivered', 'cancelled');
   CREATE INDEX messages_by_state ON messages (session_id, state, held_by, position);
   CREATE INDEX messages_by_try ON messages (session_id, tried_at);
   CREATE INDEX messages_tried ON messages (session_id) WHERE tried_at NOT NULL AND state NOT IN ('delivered', 'cancelled');

   UPDATE launches SET details = json_set(details, '$.host', 'byHand', '$.process', details -> 'guest')
     WHERE details -> 'guest' IS NOT NULL;
   UPDATE launches SET details = json_patch(details, json_object('host', 'process', 'process', json(iif(
     details -> 'memory' IS NULL, NULL,
     json_object('pid', details ->> '$.memory.pid', 'startTick', details ->> '$.memory.startTick')
   )))) WHERE details ->> 'headless';

   UPDATE tasks SET details =
     json_set(details, '$.judgedUpTo', iif(details ->> 'phase' = 'working', 0, details ->> 'phaseSince'))`,

  `CREATE TABLE spec_landings (
     project TEXT NOT NULL,
     id TEXT NOT NULL,
     task_id TEXT NOT NULL,
     details TEXT NOT NULL,
     PRIMARY KEY (project, id, task_id)
   ) STRICT`,

  `ALTER TABLE specs ADD COLUMN project_path TEXT NOT NULL DEFAULT '';

   CREATE TABLE path_keys (
     path TEXT PRIMARY KEY,
     until INTEGER NOT NULL
   ) STRICT;
   INSERT INTO path_keys SELECT path, CAST(unixepoch('subsec') * 1000 AS INTEGER)
     FROM (SELECT project AS path FROM specs UNION SELECT repository FROM allowed_commands)`,

  `CREATE TABLE checkpoints (
     turn_id TEXT PRIMARY KEY REFERENCES turns ON DELETE CASCADE,
     root TEXT NOT NULL,
     store TEXT NOT NULL,
     at INTEGER NOT NULL,
     details TEXT NOT NULL
   ) STRICT;

   CREATE TABLE restores (
     session_id TEXT NOT NULL,
     id TEXT NOT NULL,
     store TEXT NOT NULL,
     state TEXT NOT NULL,
     at INTEGER NOT NULL,
     details TEXT NOT NULL,
     PRIMARY KEY (session_id, id)
   ) STRICT;

   CREATE TABLE notes (
     id INTEGER PRIMARY KEY AUTOINCREMENT,
     session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
     text TEXT NOT NULL,
     topic TEXT,
     told_at INTEGER,
     is_kept INTEGER NOT NULL DEFAULT 0
   ) STRICT`,

  `CREATE TABLE pull_requests (
     session_id TEXT NOT NULL,
     url TEXT NOT NULL,
     state TEXT NOT NULL,
     details TEXT NOT NULL,
     PRIMARY KEY (session_id, url)
   ) STRICT;

   CREATE TABLE removed_tasks (id TEXT PRIMARY KEY, details TEXT NOT NULL) STRICT;

   UPDATE tasks SET details = json_set(details,
     '$.phase', iif(details ->> 'phase' = 'landed', 'proposed', details ->> 'phase'),
     '$.proposal', json_object('url', details ->> '$.landed.url', 'pushes', json_array(), 'fixesLeft', 0)
   ) WHERE details ->> '$.landed.how' = 'pull-request' AND details ->> '$.landed.url' != ''`,

  `ALTER TABLE turns ADD COLUMN unread INTEGER NOT NULL DEFAULT 0;
   CREATE INDEX turns_unread ON turns (session_id) WHERE unread;
   CREATE INDEX sessions_scripted ON sessions (modified_at DESC, id DESC, archived, adapter, pinned, project)
     WHERE details ->> 'isScripted'`,

  `CREATE TABLE limits (
     adapter TEXT NOT NULL,
     account TEXT NOT NULL,
     details TEXT NOT NULL,
     PRIMARY KEY (adapter, account)
   ) STRICT`,

  `CREATE TABLE fork_worktrees (
     session_id TEXT PRIMARY KEY,
     details TEXT NOT NULL
   ) STRICT`,

  `CREATE TABLE race_wins (race_id TEXT PRIMARY KEY, project TEXT NOT NULL, adapter TEXT NOT NULL, model TEXT) STRICT;
   CREATE TABLE models (adapter TEXT PRIMARY KEY, details TEXT NOT NULL) STRICT`,

  "CREATE TABLE race_keeps (task_id TEXT PRIMARY KEY, seen TEXT NOT NULL) STRICT",

  `CREATE TABLE command_outputs (
     session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
     id TEXT NOT NULL,
     details TEXT NOT NULL,
     PRIMARY KEY (session_id, id)
   ) STRICT`,
];
