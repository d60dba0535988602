-- +goose Up

CREATE TABLE search_index (
    id   BIGINT NOT NULL PRIMARY KEY,
    data BYTEA  NOT NULL
);

CREATE TABLE search_changes (
    id          BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    message_seq BIGINT NOT NULL
);

CREATE TABLE notes (
    id       BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    venue    TEXT COLLATE "C" NOT NULL,
    platform TEXT COLLATE "C" NOT NULL,
    scene    TEXT COLLATE "C" NOT NULL,
    data     BYTEA            NOT NULL
);
CREATE INDEX notes_by_scene ON notes (venue, platform, scene, id);

CREATE TABLE forgotten (
    platform TEXT COLLATE "C" NOT NULL,
    user_id  TEXT COLLATE "C" NOT NULL,
    data     BYTEA            NOT NULL,
    PRIMARY KEY (platform, user_id)
);
