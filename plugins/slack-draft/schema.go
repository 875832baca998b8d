package main

// Times are Unix milliseconds. A released migration never changes.
var migrations = []string{`
CREATE TABLE items (
	id           INTEGER PRIMARY KEY AUTOINCREMENT,
	channel      TEXT NOT NULL,
	ts           TEXT NOT NULL,
	thread_ts    TEXT NOT NULL,
	user         TEXT NOT NULL DEFAULT '',
	text         TEXT NOT NULL DEFAULT '',
	summary      TEXT NOT NULL DEFAULT '',
	channel_name TEXT,
	user_name    TEXT,
	permalink    TEXT,
	category     TEXT NOT NULL,
	priority     TEXT NOT NULL,
	rank         INTEGER NOT NULL,
	reasons      TEXT NOT NULL DEFAULT '[]',
	state        TEXT NOT NULL DEFAULT 'new',
	event        INTEGER,                    -- the delivery that made the item
	round        INTEGER NOT NULL DEFAULT 0, -- rises whenever work under way becomes void
	wish         TEXT NOT NULL DEFAULT '',   -- what the owner asked for
	held         TEXT,                       -- why there is no card
	untold       INTEGER NOT NULL DEFAULT 0, -- waits for a digest
	admitted     INTEGER,                    -- when it drew on the budgets
	interrupted  INTEGER NOT NULL DEFAULT 0,
	wakes        INTEGER NOT NULL DEFAULT 0, -- the end of a snooze
	card         TEXT,
	confidence   REAL,
	intent       TEXT,
	problem      TEXT,
	created      INTEGER NOT NULL,
	updated      INTEGER NOT NULL,
	UNIQUE (channel, ts)
);
CREATE INDEX items_open ON items (rank, id DESC, wakes, state) WHERE state NOT IN ('posted', 'dismissed');
CREATE INDEX items_drafted ON items (updated) WHERE card IS NOT NULL;
CREATE INDEX items_carded ON items (updated) WHERE state = 'drafted';
CREATE INDEX items_admitted ON items (admitted, interrupted) WHERE admitted IS NOT NULL;
CREATE INDEX items_untold ON items (rank, id) WHERE untold;

CREATE TABLE watches (
	id        INTEGER PRIMARY KEY AUTOINCREMENT,
	channel   TEXT NOT NULL,
	thread_ts TEXT NOT NULL,
	permalink TEXT NOT NULL,
	reason    TEXT NOT NULL,
	since_ts  TEXT NOT NULL,
	last_ts   TEXT NOT NULL,
	UNIQUE (channel, thread_ts)
);

CREATE TABLE obeyed (channel TEXT NOT NULL, ts TEXT NOT NULL, PRIMARY KEY (channel, ts)) WITHOUT ROWID;

CREATE TABLE seen (
	channel TEXT NOT NULL,
	ts      TEXT NOT NULL,
	text    TEXT NOT NULL,
	read    INTEGER NOT NULL,
	PRIMARY KEY (channel, ts)
);

CREATE TABLE edits (
	key     TEXT PRIMARY KEY,
	channel TEXT NOT NULL,
	hints   TEXT NOT NULL,
	wording TEXT,
	edited  INTEGER NOT NULL
);

CREATE TABLE profile (id INTEGER PRIMARY KEY, field TEXT NOT NULL, value TEXT NOT NULL, UNIQUE (field, value));

CREATE TABLE documents (
	id       INTEGER PRIMARY KEY,
	folder   TEXT NOT NULL,
	path     TEXT NOT NULL,
	stamp    TEXT NOT NULL,
	withheld TEXT,
	UNIQUE (folder, path)
);
CREATE TABLE passages (id INTEGER PRIMARY KEY, document INTEGER NOT NULL, title TEXT NOT NULL, text TEXT NOT NULL);
CREATE INDEX passages_by_document ON passages (document);
CREATE VIRTUAL TABLE passage_words USING fts5(title, text, content=passages, content_rowid=id, tokenize='porter words');
CREATE TRIGGER passage_added AFTER INSERT ON passages BEGIN
	INSERT INTO passage_words (rowid, title, text) VALUES (new.id, new.title, new.text);
END;
CREATE TRIGGER passage_removed AFTER DELETE ON passages BEGIN
	INSERT INTO passage_words (passage_words, rowid, title, text) VALUES ('delete', old.id, old.title, old.text);
END;
CREATE TRIGGER document_removed AFTER DELETE ON documents BEGIN
	DELETE FROM passages WHERE document = old.id;
END;
`, `
ALTER TABLE items ADD COLUMN readable TEXT; -- text with names in place of ids, once they are looked up
`}
