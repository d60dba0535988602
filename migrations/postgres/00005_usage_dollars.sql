-- +goose Up

ALTER TABLE daily_usage ADD COLUMN micro_usd BIGINT NOT NULL DEFAULT 0;
