-- +goose NO TRANSACTION
-- +goose Up

CREATE TABLE IF NOT EXISTS ended_tasks (
    engagement_id VARBINARY(200) NOT NULL PRIMARY KEY,
    scene         VARBINARY(200) NOT NULL,
    thread        VARBINARY(200) NOT NULL,
    state         VARBINARY(200) NOT NULL,
    ended_at      BIGINT         NOT NULL,
    INDEX ended_tasks_by_scene (scene, ended_at, engagement_id),
    INDEX ended_tasks_by_thread (scene, thread, ended_at, engagement_id)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;
