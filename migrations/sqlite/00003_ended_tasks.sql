-- +goose Up

-- An index of the A2A tasks that have ended, made from their journals when tasks are listed.
CREATE TABLE ended_tasks (
    engagement_id TEXT    NOT NULL PRIMARY KEY,
    scene         TEXT    NOT NULL,
    thread        TEXT    NOT NULL,
    state         TEXT    NOT NULL,
    ended_at      INTEGER NOT NULL
);
CREATE INDEX ended_tasks_by_scene ON ended_tasks (scene, ended_at, engagement_id);
CREATE INDEX ended_tasks_by_thread ON ended_tasks (scene, thread, ended_at, engagement_id);
