-- +goose NO TRANSACTION
-- +goose Up

CREATE TABLE IF NOT EXISTS usage_totals (
    day               VARBINARY(200) NOT NULL,
    venue             VARBINARY(200) NOT NULL,
    user_id           VARBINARY(200) NOT NULL,
    agent             VARBINARY(200) NOT NULL,
    model             VARBINARY(200) NOT NULL,
    name              BLOB           NOT NULL,
    calls             BIGINT         NOT NULL,
    tokens            BIGINT         NOT NULL,
    input_tokens      BIGINT         NOT NULL,
    output_tokens     BIGINT         NOT NULL,
    cache_read        BIGINT         NOT NULL,
    cache_write       BIGINT         NOT NULL,
    reasoning         BIGINT         NOT NULL,
    estimated_tokens  BIGINT         NOT NULL,
    micro_usd         BIGINT         NOT NULL,
    unpriced_calls    BIGINT         NOT NULL,
    assumed_calls     BIGINT         NOT NULL,
    assumed_tokens    BIGINT         NOT NULL,
    assumed_micro_usd BIGINT         NOT NULL,
    PRIMARY KEY (day, venue, user_id, agent, model)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

CREATE TABLE IF NOT EXISTS uncounted_journals (
    engagement_id VARBINARY(200) NOT NULL,
    last_seq      BIGINT         NOT NULL,
    PRIMARY KEY (engagement_id)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;
INSERT IGNORE INTO uncounted_journals (engagement_id, last_seq)
    SELECT engagement_id, MAX(seq) FROM engagement_events GROUP BY engagement_id;

CREATE TABLE IF NOT EXISTS engagement_prompts (
    engagement_id VARBINARY(200) NOT NULL,
    agent         VARBINARY(200) NOT NULL,
    prompt_hash   VARBINARY(200) NOT NULL,
    succeeded     BIGINT         NOT NULL,
    tokens        BIGINT         NOT NULL,
    micro_usd     BIGINT         NOT NULL,
    unpriced      BIGINT         NOT NULL,
    PRIMARY KEY (engagement_id, agent),
    INDEX engagement_prompts_by_version (prompt_hash, agent)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

CREATE TABLE IF NOT EXISTS feedback (
    engagement_id VARBINARY(200) NOT NULL,
    user_id       VARBINARY(200) NOT NULL,
    rating        VARBINARY(200) NOT NULL,
    PRIMARY KEY (engagement_id, user_id),
    INDEX feedback_by_rating (rating, engagement_id)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;
