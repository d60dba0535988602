-- +goose Up

CREATE TABLE usage_totals (
    day               TEXT COLLATE "C" NOT NULL,
    venue             TEXT COLLATE "C" NOT NULL,
    user_id           TEXT COLLATE "C" NOT NULL,
    agent             TEXT COLLATE "C" NOT NULL,
    model             TEXT COLLATE "C" NOT NULL,
    name              BYTEA            NOT NULL,
    calls             BIGINT           NOT NULL,
    tokens            BIGINT           NOT NULL,
    input_tokens      BIGINT           NOT NULL,
    output_tokens     BIGINT           NOT NULL,
    cache_read        BIGINT           NOT NULL,
    cache_write       BIGINT           NOT NULL,
    reasoning         BIGINT           NOT NULL,
    estimated_tokens  BIGINT           NOT NULL,
    micro_usd         BIGINT           NOT NULL,
    unpriced_calls    BIGINT           NOT NULL,
    assumed_calls     BIGINT           NOT NULL,
    assumed_tokens    BIGINT           NOT NULL,
    assumed_micro_usd BIGINT           NOT NULL,
    PRIMARY KEY (day, venue, user_id, agent, model)
);

CREATE TABLE uncounted_journals (
    engagement_id TEXT COLLATE "C" NOT NULL,
    last_seq      BIGINT           NOT NULL,
    PRIMARY KEY (engagement_id)
);
INSERT INTO uncounted_journals (engagement_id, last_seq)
    SELECT engagement_id, MAX(seq) FROM engagement_events GROUP BY engagement_id;

CREATE TABLE engagement_prompts (
    engagement_id TEXT COLLATE "C" NOT NULL,
    agent         TEXT COLLATE "C" NOT NULL,
    prompt_hash   TEXT COLLATE "C" NOT NULL,
    succeeded     BIGINT           NOT NULL,
    tokens        BIGINT           NOT NULL,
    micro_usd     BIGINT           NOT NULL,
    unpriced      BIGINT           NOT NULL,
    PRIMARY KEY (engagement_id, agent)
);
CREATE INDEX engagement_prompts_by_version ON engagement_prompts (prompt_hash, agent);

CREATE TABLE feedback (
    engagement_id TEXT COLLATE "C" NOT NULL,
    user_id       TEXT COLLATE "C" NOT NULL,
    rating        TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (engagement_id, user_id)
);
CREATE INDEX feedback_by_rating ON feedback (rating, engagement_id);
