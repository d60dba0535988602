-- +goose NO TRANSACTION
-- +goose Up

CREATE TABLE IF NOT EXISTS revoked_sign_ins (
    id      VARBINARY(200) NOT NULL PRIMARY KEY,
    ends_at BIGINT         NOT NULL,
    INDEX revoked_sign_ins_by_end (ends_at)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;
