-- +goose Up

-- The console's sign-ins that were signed out, until they would have ended anyway.
CREATE TABLE revoked_sign_ins (
    id      TEXT    NOT NULL PRIMARY KEY,
    ends_at INTEGER NOT NULL
);
CREATE INDEX revoked_sign_ins_by_end ON revoked_sign_ins (ends_at);
