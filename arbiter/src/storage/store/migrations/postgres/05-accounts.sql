-- Accounts: see accounts.rs. Every name that has had a token gets one.
CREATE TABLE accounts (
    name          TEXT COLLATE "C" PRIMARY KEY,
    display_name  TEXT COLLATE "C" NOT NULL,
    role          TEXT COLLATE "C" NOT NULL,
    password      TEXT COLLATE "C",                -- an Argon2 hash, in PHC's format
    team          TEXT COLLATE "C",
    disabled      BOOLEAN NOT NULL,
    created_at_ms BIGINT NOT NULL,
    quotas        BYTEA NOT NULL        -- a rookery.v1.AccountQuotas
);
CREATE INDEX accounts_by_lower_name ON accounts (lower(name));
CREATE INDEX accounts_by_team ON accounts (team);
INSERT INTO accounts
SELECT name, split_part(name, '@', 1),
    (SELECT role FROM tokens AS own WHERE own.name = tokens.name ORDER BY revoked_at_ms IS NULL DESC, created_at_ms DESC LIMIT 1),
    NULL, NULL, false, min(created_at_ms), ''::bytea
FROM tokens GROUP BY name;

-- A token that expires is a session.
ALTER TABLE tokens ADD COLUMN label TEXT COLLATE "C" NOT NULL DEFAULT '';
ALTER TABLE tokens ADD COLUMN expires_at_ms BIGINT;
DROP INDEX tokens_name_idx;
CREATE INDEX live_tokens_by_name ON tokens (name) WHERE revoked_at_ms IS NULL;

-- A team's id owns bots, as an account's name does.
CREATE TABLE teams (
    id   TEXT COLLATE "C" PRIMARY KEY,
    name TEXT COLLATE "C" NOT NULL,
    code TEXT COLLATE "C" NOT NULL UNIQUE
);

-- The links that have not been used yet: see sign_in.rs.
CREATE TABLE links (
    hash          BYTEA PRIMARY KEY,
    account       TEXT COLLATE "C" NOT NULL,
    sets_password BOOLEAN NOT NULL,
    expires_at_ms BIGINT NOT NULL
);

CREATE TABLE guesses (
    counter  TEXT COLLATE "C" PRIMARY KEY,
    guesses  BIGINT NOT NULL,
    since_ms BIGINT NOT NULL
);
CREATE INDEX guesses_by_time ON guesses (since_ms);

CREATE TABLE audit (
    number     BIGINT PRIMARY KEY,
    at_ms      BIGINT NOT NULL,
    account    TEXT COLLATE "C" NOT NULL,
    action     TEXT COLLATE "C" NOT NULL,
    subject    TEXT COLLATE "C" NOT NULL,
    tournament TEXT COLLATE "C"
);
CREATE INDEX audit_by_account ON audit (account, action, at_ms);

-- Contests: see contests.rs. All but `final` is a copy from the definition.
CREATE TABLE contests (
    tournament TEXT COLLATE "C" PRIMARY KEY,
    opens_ms   BIGINT,
    closes_ms  BIGINT NOT NULL,
    join_code  TEXT COLLATE "C",
    has_ended  BOOLEAN NOT NULL,
    final      TEXT COLLATE "C"
);

CREATE TABLE contest_members (
    account    TEXT COLLATE "C" NOT NULL,
    tournament TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (account, tournament)
);

-- Each time that a version was uploaded or chosen. An upload has no `name` and `version` until it is stored.
CREATE TABLE contest_entries (
    number     BIGINT PRIMARY KEY,
    tournament TEXT COLLATE "C" NOT NULL,
    account    TEXT COLLATE "C" NOT NULL,
    owner      TEXT COLLATE "C" NOT NULL,
    name       TEXT COLLATE "C",
    version    BIGINT,
    at_ms      BIGINT NOT NULL,
    is_upload  BOOLEAN NOT NULL,
    withdrawn  BOOLEAN NOT NULL
);
CREATE INDEX contest_entries_by_tournament ON contest_entries (tournament);
CREATE INDEX contest_entries_by_version ON contest_entries (name, version);

CREATE TABLE repositories (
    name TEXT COLLATE "C" PRIMARY KEY,
    url  TEXT COLLATE "C" NOT NULL
);

ALTER TABLE tournaments ADD COLUMN changed_at_ms BIGINT;
-- JSON: who had entered a contest, or its final, at the deadline.
ALTER TABLE tournaments ADD COLUMN entrants TEXT;

-- The highest number that a game had when a tournament was deleted, so that no number is used twice.
CREATE TABLE deleted_games (
    number BIGINT PRIMARY KEY
);
