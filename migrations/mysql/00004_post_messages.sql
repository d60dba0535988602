-- +goose NO TRANSACTION
-- +goose Up

CREATE TABLE IF NOT EXISTS post_messages (
    message_seq BIGINT         NOT NULL PRIMARY KEY,
    post_key    VARBINARY(200) NOT NULL,
    INDEX post_messages_by_post (post_key, message_seq)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;
