-- +goose Up

-- What was used, for reports. Retention leaves it alone.
CREATE TABLE usage_totals (
    day               TEXT    NOT NULL,
    venue             TEXT    NOT NULL,
    user_id           TEXT    NOT NULL,
    agent             TEXT    NOT NULL,
    model             TEXT    NOT NULL,
    name              BLOB    NOT NULL,
    calls             INTEGER NOT NULL,
    tokens            INTEGER NOT NULL,
    input_tokens      INTEGER NOT NULL,
    output_tokens     INTEGER NOT NULL,
    cache_read        INTEGER NOT NULL,
    cache_write       INTEGER NOT NULL,
    reasoning         INTEGER NOT NULL,
    estimated_tokens  INTEGER NOT NULL,
    micro_usd         INTEGER NOT NULL,
    unpriced_calls    INTEGER NOT NULL,
    assumed_calls     INTEGER NOT NULL,
    assumed_tokens    INTEGER NOT NULL,
    assumed_micro_usd INTEGER NOT NULL,
    PRIMARY KEY (day, venue, user_id, agent, model)
) WITHOUT ROWID;

-- The journals whose events up to last_seq are older than usage_totals, until a gateway has added them.
CREATE TABLE uncounted_journals (
    engagement_id TEXT    NOT NULL,
    last_seq      INTEGER NOT NULL,
    PRIMARY KEY (engagement_id)
) WITHOUT ROWID;
INSERT INTO uncounted_journals (engagement_id, last_seq)
    SELECT engagement_id, MAX(seq) FROM engagement_events GROUP BY engagement_id;

-- The version of its prompt that each agent of a closed engagement began with, and how the engagement went.
CREATE TABLE engagement_prompts (
    engagement_id TEXT    NOT NULL,
    agent         TEXT    NOT NULL,
    prompt_hash   TEXT    NOT NULL,
    succeeded     INTEGER NOT NULL,
    tokens        INTEGER NOT NULL,
    micro_usd     INTEGER NOT NULL,
    unpriced      INTEGER NOT NULL,
    PRIMARY KEY (engagement_id, agent)
) WITHOUT ROWID;
CREATE INDEX engagement_prompts_by_version ON engagement_prompts (prompt_hash, agent);

-- Each person's rating of an engagement's answer: up or down.
CREATE TABLE feedback (
    engagement_id TEXT NOT NULL,
    user_id       TEXT NOT NULL,
    rating        TEXT NOT NULL,
    PRIMARY KEY (engagement_id, user_id)
) WITHOUT ROWID;
CREATE INDEX feedback_by_rating ON feedback (rating, engagement_id);
