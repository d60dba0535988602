-- +goose Up

CREATE TABLE ended_tasks (
    engagement_id TEXT COLLATE "C" NOT NULL PRIMARY KEY,
    scene         TEXT COLLATE "C" NOT NULL,
    thread        TEXT COLLATE "C" NOT NULL,
    state         TEXT COLLATE "C" NOT NULL,
    ended_at      BIGINT           NOT NULL
);
CREATE INDEX ended_tasks_by_scene ON ended_tasks (scene, ended_at, engagement_id);
CREATE INDEX ended_tasks_by_thread ON ended_tasks (scene, thread, ended_at, engagement_id);
