-- +goose Up

-- The messages that each post became on its platform, so that the post can be edited.
CREATE TABLE post_messages (
    message_seq INTEGER PRIMARY KEY,
    post_key    TEXT    NOT NULL
);
CREATE INDEX post_messages_by_post ON post_messages (post_key, message_seq);
