-- +goose Up

-- The search index, which is made from the messages and holds hashes of their words.
-- An id is a bucket in its high 32 bits, and a chunk of messages in the others.
CREATE TABLE search_index (
    id   INTEGER PRIMARY KEY,
    data BLOB NOT NULL
);

-- The messages that have been changed or removed, until the index has followed.
CREATE TABLE search_changes (
    id          INTEGER PRIMARY KEY,
    message_seq INTEGER NOT NULL
);

-- What agents were asked to remember. Retention does not delete it.
CREATE TABLE notes (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    venue    TEXT    NOT NULL,
    platform TEXT    NOT NULL,
    scene    TEXT    NOT NULL,
    data     BLOB    NOT NULL
);
CREATE INDEX notes_by_scene ON notes (venue, platform, scene, id);

-- Who has asked to be forgotten, and when. An empty platform is all of them.
CREATE TABLE forgotten (
    platform TEXT NOT NULL,
    user_id  TEXT NOT NULL,
    data     BLOB NOT NULL,
    PRIMARY KEY (platform, user_id)
) WITHOUT ROWID;
