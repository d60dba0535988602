-- +goose Up

CREATE TABLE revoked_sign_ins (
    id      TEXT COLLATE "C" NOT NULL PRIMARY KEY,
    ends_at BIGINT           NOT NULL
);
CREATE INDEX revoked_sign_ins_by_end ON revoked_sign_ins (ends_at);
