-- +goose Up
-- These stay empty without workers: true. With it, the gateway also has River make its own tables.
CREATE TABLE IF NOT EXISTS workers (
    id      TEXT COLLATE "C" PRIMARY KEY,
    host    TEXT             NOT NULL,
    slots   INTEGER          NOT NULL,
    seen_at TIMESTAMPTZ      NOT NULL DEFAULT now()
);

CREATE TABLE IF NOT EXISTS workspaces (
    id      TEXT COLLATE "C" PRIMARY KEY,
    worker  TEXT COLLATE "C" REFERENCES workers ON DELETE SET NULL,
    users   TEXT[]           NOT NULL DEFAULT '{}',
    base    TEXT COLLATE "C" NOT NULL DEFAULT '',
    state   BYTEA,
    version BIGINT           NOT NULL DEFAULT 0,
    unsaved TEXT             NOT NULL DEFAULT '',
    used_at TIMESTAMPTZ      NOT NULL DEFAULT now()
);
CREATE INDEX IF NOT EXISTS workspaces_by_worker ON workspaces (worker, used_at);

CREATE TABLE IF NOT EXISTS workspace_files (
    workspace TEXT COLLATE "C" NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    name      BYTEA            NOT NULL,
    mode      TEXT             NOT NULL,
    ignored   BOOLEAN          NOT NULL,
    data      BYTEA,
    PRIMARY KEY (workspace, name)
);

CREATE TABLE IF NOT EXISTS workspace_bases (
    base    TEXT COLLATE "C" NOT NULL,
    part    INTEGER          NOT NULL,
    data    BYTEA            NOT NULL,
    used_at TIMESTAMPTZ      NOT NULL DEFAULT now(),
    PRIMARY KEY (base, part)
);
ALTER TABLE workspace_bases ALTER data SET STORAGE EXTERNAL;

CREATE TABLE IF NOT EXISTS worker_jobs (
    id        TEXT COLLATE "C" PRIMARY KEY,
    workspace TEXT COLLATE "C" NOT NULL,
    kind      TEXT             NOT NULL,
    worker    TEXT COLLATE "C" REFERENCES workers ON DELETE SET NULL,
    river_job BIGINT           NOT NULL,
    request   BYTEA            NOT NULL,
    started   BOOLEAN          NOT NULL DEFAULT FALSE,
    result    BYTEA
);

CREATE TABLE IF NOT EXISTS worker_streams (
    job       TEXT COLLATE "C" NOT NULL REFERENCES worker_jobs ON DELETE CASCADE,
    to_worker BOOLEAN          NOT NULL,
    seq       BIGINT           NOT NULL,
    data      BYTEA            NOT NULL,
    PRIMARY KEY (job, to_worker, seq)
);
