-- +goose Up
-- MySQL commits this apart from the version's row, and has no ADD COLUMN IF NOT EXISTS.

SET @add_column = IF(
    EXISTS (SELECT 1 FROM information_schema.columns
        WHERE table_schema = DATABASE() AND table_name = 'daily_usage' AND column_name = 'micro_usd'),
    'DO 0',
    'ALTER TABLE daily_usage ADD COLUMN micro_usd BIGINT NOT NULL DEFAULT 0');
PREPARE add_column FROM @add_column;
EXECUTE add_column;
DEALLOCATE PREPARE add_column;
