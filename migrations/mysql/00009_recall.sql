-- +goose NO TRANSACTION
-- +goose Up

CREATE TABLE IF NOT EXISTS search_index (
    id   BIGINT   NOT NULL PRIMARY KEY,
    data LONGBLOB NOT NULL
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

CREATE TABLE IF NOT EXISTS search_changes (
    id          BIGINT AUTO_INCREMENT PRIMARY KEY,
    message_seq BIGINT NOT NULL
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

CREATE TABLE IF NOT EXISTS notes (
    id       BIGINT         AUTO_INCREMENT PRIMARY KEY,
    venue    VARBINARY(200) NOT NULL,
    platform VARBINARY(200) NOT NULL,
    scene    VARBINARY(200) NOT NULL,
    data     LONGBLOB       NOT NULL,
    INDEX notes_by_scene (venue, platform, scene, id)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

CREATE TABLE IF NOT EXISTS forgotten (
    platform VARBINARY(200) NOT NULL,
    user_id  VARBINARY(200) NOT NULL,
    data     LONGBLOB       NOT NULL,
    PRIMARY KEY (platform, user_id)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;
