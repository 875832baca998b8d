-- The part of Signal Desktop's schema that an import reads, with a search
-- index and a generated column to stand for what it must get past.
CREATE TABLE items (id TEXT PRIMARY KEY, json TEXT);
CREATE TABLE conversations (
  id TEXT PRIMARY KEY, json TEXT, type TEXT, name TEXT, profileFullName TEXT, e164 TEXT, serviceId TEXT, groupId TEXT
);
CREATE TABLE messages (
  rowid INTEGER PRIMARY KEY ASC, id TEXT UNIQUE, json TEXT, readStatus INTEGER, sent_at INTEGER,
  conversationId TEXT, received_at INTEGER, source TEXT, expireTimer INTEGER, expirationStartTimestamp INTEGER,
  type TEXT, body TEXT, isErased INTEGER, isViewOnce INTEGER, sourceServiceId TEXT,
  expiresAt INTEGER GENERATED ALWAYS AS (expirationStartTimestamp + expireTimer * 1000)
);
CREATE TABLE message_attachments (
  messageId TEXT NOT NULL, editHistoryIndex INTEGER NOT NULL, attachmentType TEXT NOT NULL, orderInMessage INTEGER NOT NULL,
  size INTEGER, contentType TEXT, fileName TEXT, width INTEGER, height INTEGER, caption TEXT, path TEXT, localKey TEXT,
  PRIMARY KEY (messageId, editHistoryIndex, attachmentType, orderInMessage)
) STRICT;
CREATE VIRTUAL TABLE messages_fts USING fts5(body);
PRAGMA user_version = 1500;
