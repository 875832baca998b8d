-- A party is a person or a group. A person's row also stands for the chat with them.
CREATE TABLE parties (
	id           INTEGER PRIMARY KEY CHECK (id < 1 << 20),
	uuid         TEXT UNIQUE,
	number       TEXT UNIQUE,
	group_id     TEXT UNIQUE,
	-- name is the party's own choice, as of named_at: a time, or a group's revision.
	name         TEXT,
	named_at     INTEGER NOT NULL DEFAULT -1,
	contact_name TEXT,
	-- timer is how many seconds the chat's messages last, as of timer_at.
	timer        INTEGER NOT NULL DEFAULT 0,
	timer_at     INTEGER NOT NULL DEFAULT 0,
	address      TEXT AS (coalesce(group_id, number, uuid)) STORED,
	label        TEXT AS (coalesce(contact_name, name, group_id, number, uuid)) STORED
);
INSERT INTO parties (id) VALUES (1); -- the owner

-- A message's id is its timestamp << 20 | its author. So it is Signal's own
-- identity of a message, and every index lists messages in order of time.
CREATE TABLE messages (
	id          INTEGER PRIMARY KEY,
	author      INTEGER AS (id & 1048575),
	age         INTEGER AS (0x7FFFFFFFFFFFFFFF - id),
	chat        INTEGER NOT NULL,
	unread      INTEGER NOT NULL,
	-- marked is set once the message has rows in marks.
	marked      INTEGER NOT NULL DEFAULT 0,
	deleted     INTEGER NOT NULL DEFAULT 0,
	-- stub is set while only an edit has arrived.
	stub        INTEGER NOT NULL DEFAULT 0,
	edited_at   INTEGER NOT NULL DEFAULT 0,
	expires_in  INTEGER,
	-- expires_at is NULL until the message has been read.
	expires_at  INTEGER,
	-- quote is a message's id. Its text is not copied, so that deleting it is enough.
	quote       INTEGER,
	body        TEXT NOT NULL,
	styles      TEXT,
	-- source is the text as it came, if it mentions people, whose names can change.
	source      TEXT,
	attachments TEXT,
	extra       TEXT
);
CREATE INDEX messages_by_chat ON messages (chat);
CREATE INDEX messages_unread ON messages (id) WHERE unread;
CREATE INDEX messages_expiring ON messages (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX messages_mentioning ON messages (id) WHERE source IS NOT NULL;

-- The index numbers messages backwards, by age: once FTS5 has erased anything, it
-- reads a word's whole list to find its end. It is fastest given the newest first.
CREATE VIRTUAL TABLE search USING fts5 (body, author, content='', columnsize=0, tokenize=words);

-- Inserting ids here deletes those messages in the order given, which DELETE cannot.
CREATE VIEW wastebasket AS SELECT 0 AS id WHERE false;
CREATE TRIGGER thrown_away INSTEAD OF INSERT ON wastebasket BEGIN
	DELETE FROM messages WHERE id = new.id;
END;

-- chats keeps the totals that would otherwise take a scan.
CREATE TABLE chats (
	id       INTEGER PRIMARY KEY,
	messages INTEGER NOT NULL,
	unread   INTEGER NOT NULL,
	last     INTEGER NOT NULL
);

-- An edit has an id of its own, by which later events may name the message.
CREATE TABLE revisions (id INTEGER PRIMARY KEY, message INTEGER NOT NULL);
CREATE INDEX revisions_by_message ON revisions (message);

-- A mark is the latest thing of one kind that one person did to a message,
-- which need not have arrived yet. The highest rank wins.
CREATE TABLE marks (
	message INTEGER NOT NULL,
	kind    TEXT NOT NULL,
	actor   INTEGER NOT NULL,
	chat    INTEGER NOT NULL,
	rank    INTEGER NOT NULL,
	value,
	PRIMARY KEY (message, kind, actor)
) WITHOUT ROWID;
CREATE INDEX marks_claimed ON marks (kind) WHERE kind = 'claim';

-- files lists the attachments that may be fetched. One without a message waits to be removed.
CREATE TABLE files (id TEXT PRIMARY KEY, message INTEGER) WITHOUT ROWID;
CREATE INDEX files_by_message ON files (message);

-- problems lists the messages that signal-cli could not open, by the id they would have.
CREATE TABLE problems (id INTEGER PRIMARY KEY, untrusted INTEGER NOT NULL);
CREATE INDEX problems_untrusted ON problems (id) WHERE untrusted;

-- jobs numbers the scheduled messages in the host's outbox. Once one is sent, its text is in messages alone.
CREATE TABLE jobs (
	id         INTEGER PRIMARY KEY AUTOINCREMENT,
	intent     TEXT NOT NULL UNIQUE,
	chat       INTEGER NOT NULL,
	text       TEXT,
	message    INTEGER,
	send_at    INTEGER NOT NULL,
	created_at INTEGER NOT NULL,
	status     TEXT NOT NULL,
	error      TEXT
);

CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;

CREATE TRIGGER message_added AFTER INSERT ON messages BEGIN
	INSERT INTO search (rowid, body, author) VALUES (new.age, new.body, new.author);
	INSERT INTO chats VALUES (new.chat, 1, new.unread, new.id)
	ON CONFLICT DO UPDATE SET messages = messages + 1, unread = unread + new.unread, last = max(last, new.id);
END;

CREATE TRIGGER message_removed AFTER DELETE ON messages BEGIN
	INSERT INTO search (search, rowid, body, author) VALUES ('delete', old.age, old.body, old.author);
	UPDATE chats SET messages = messages - 1, unread = unread - old.unread,
		last = iif(last = old.id, coalesce((SELECT max(id) FROM messages WHERE chat = old.chat), 0), last)
	WHERE id = old.chat;
	UPDATE files SET message = NULL WHERE old.attachments IS NOT NULL AND message = old.id;
END;

CREATE TRIGGER text_changed AFTER UPDATE OF body ON messages WHEN new.body != old.body BEGIN
	INSERT INTO search (search, rowid, body, author) VALUES ('delete', old.age, old.body, old.author);
	INSERT INTO search (rowid, body, author) VALUES (new.age, new.body, new.author);
END;

CREATE TRIGGER unread_changed AFTER UPDATE OF unread ON messages WHEN new.unread != old.unread BEGIN
	UPDATE chats SET unread = unread + new.unread - old.unread WHERE id = new.chat;
END;

CREATE TRIGGER files_added AFTER INSERT ON messages WHEN new.attachments IS NOT NULL BEGIN
	INSERT INTO files SELECT value ->> 'id', new.id FROM json_each(new.attachments) WHERE value ->> 'id' IS NOT NULL
	ON CONFLICT DO UPDATE SET message = new.id;
END;

CREATE TRIGGER files_changed AFTER UPDATE OF attachments ON messages BEGIN
	UPDATE files SET message = NULL WHERE message = old.id;
	INSERT INTO files SELECT value ->> 'id', new.id FROM json_each(new.attachments) WHERE value ->> 'id' IS NOT NULL
	ON CONFLICT DO UPDATE SET message = new.id;
END;
