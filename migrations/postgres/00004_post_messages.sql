-- +goose Up

CREATE TABLE post_messages (
    message_seq BIGINT           NOT NULL PRIMARY KEY,
    post_key    TEXT COLLATE "C" NOT NULL
);
CREATE INDEX post_messages_by_post ON post_messages (post_key, message_seq);
