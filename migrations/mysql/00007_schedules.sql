-- +goose NO TRANSACTION
-- +goose Up

CREATE TABLE IF NOT EXISTS schedules (
    venue    VARBINARY(200) NOT NULL,
    id       VARBINARY(200) NOT NULL,
    user_id  VARBINARY(200) NOT NULL,
    due_at   BIGINT         NOT NULL,
    revision BIGINT         NOT NULL,
    data     LONGBLOB       NOT NULL,
    PRIMARY KEY (venue, id),
    INDEX schedules_by_due (due_at),
    INDEX schedules_by_user (user_id, venue)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;
