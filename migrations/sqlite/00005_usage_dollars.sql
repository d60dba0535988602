-- +goose Up

-- In millionths of a US dollar.
ALTER TABLE daily_usage ADD COLUMN micro_usd INTEGER NOT NULL DEFAULT 0;
