-- +goose Up

-- user_id is empty for a schedule of the venues file. due_at is 0 while it is paused.
CREATE TABLE schedules (
    venue    TEXT    NOT NULL,
    id       TEXT    NOT NULL,
    user_id  TEXT    NOT NULL,
    due_at   INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    data     BLOB    NOT NULL,
    PRIMARY KEY (venue, id)
);
CREATE INDEX schedules_by_due ON schedules (due_at);
CREATE INDEX schedules_by_user ON schedules (user_id, venue);
