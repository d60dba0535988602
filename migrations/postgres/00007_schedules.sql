-- +goose Up

CREATE TABLE schedules (
    venue    TEXT COLLATE "C" NOT NULL,
    id       TEXT COLLATE "C" NOT NULL,
    user_id  TEXT COLLATE "C" NOT NULL,
    due_at   BIGINT           NOT NULL,
    revision BIGINT           NOT NULL,
    data     BYTEA            NOT NULL,
    PRIMARY KEY (venue, id)
);
CREATE INDEX schedules_by_due ON schedules (due_at);
CREATE INDEX schedules_by_user ON schedules (user_id, venue);
