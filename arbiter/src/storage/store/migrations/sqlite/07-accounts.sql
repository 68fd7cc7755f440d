-- Accounts: see accounts.rs. Every name that has had a token gets one.
CREATE TABLE accounts (
    name          TEXT PRIMARY KEY,
    display_name  TEXT NOT NULL,
    role          TEXT NOT NULL,
    password      TEXT,                -- an Argon2 hash, in PHC's format
    team          TEXT,
    disabled      INTEGER NOT NULL,
    created_at_ms INTEGER NOT NULL,
    quotas        BLOB NOT NULL        -- a rookery.v1.AccountQuotas
) STRICT;
CREATE INDEX accounts_by_lower_name ON accounts (lower(name));
CREATE INDEX accounts_by_team ON accounts (team);
INSERT INTO accounts
SELECT name, substr(name, 1, instr(name || '@', '@') - 1),
    (SELECT role FROM tokens AS own WHERE own.name = tokens.name ORDER BY revoked_at_ms IS NULL DESC, created_at_ms DESC LIMIT 1),
    NULL, NULL, false, min(created_at_ms), x''
FROM tokens GROUP BY name;

-- A token that expires is a session.
ALTER TABLE tokens ADD COLUMN label TEXT NOT NULL DEFAULT '';
ALTER TABLE tokens ADD COLUMN expires_at_ms INTEGER;
DROP INDEX tokens_by_name;
CREATE INDEX live_tokens_by_name ON tokens (name) WHERE revoked_at_ms IS NULL;

-- A team's id owns bots, as an account's name does.
CREATE TABLE teams (
    id   TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    code TEXT NOT NULL UNIQUE
) STRICT;

-- The links that have not been used yet: see sign_in.rs.
CREATE TABLE links (
    hash          BLOB PRIMARY KEY,
    account       TEXT NOT NULL,
    sets_password INTEGER NOT NULL,
    expires_at_ms INTEGER NOT NULL
) STRICT;

CREATE TABLE guesses (
    counter  TEXT PRIMARY KEY,
    guesses  INTEGER NOT NULL,
    since_ms INTEGER NOT NULL
) STRICT;
CREATE INDEX guesses_by_time ON guesses (since_ms);

CREATE TABLE audit (
    number     INTEGER PRIMARY KEY,
    at_ms      INTEGER NOT NULL,
    account    TEXT NOT NULL,
    action     TEXT NOT NULL,
    subject    TEXT NOT NULL,
    tournament TEXT
) STRICT;
CREATE INDEX audit_by_account ON audit (account, action, at_ms);

-- Contests: see contests.rs. All but `final` is a copy from the definition.
CREATE TABLE contests (
    tournament TEXT PRIMARY KEY,
    opens_ms   INTEGER,
    closes_ms  INTEGER NOT NULL,
    join_code  TEXT,
    has_ended  INTEGER NOT NULL,
    final      TEXT
) STRICT;

CREATE TABLE contest_members (
    account    TEXT NOT NULL,
    tournament TEXT NOT NULL,
    PRIMARY KEY (account, tournament)
) STRICT;

-- Each time that a version was uploaded or chosen. An upload has no `name` and `version` until it is stored.
CREATE TABLE contest_entries (
    number     INTEGER PRIMARY KEY,
    tournament TEXT NOT NULL,
    account    TEXT NOT NULL,
    owner      TEXT NOT NULL,
    name       TEXT,
    version    INTEGER,
    at_ms      INTEGER NOT NULL,
    is_upload  INTEGER NOT NULL,
    withdrawn  INTEGER NOT NULL
) STRICT;
CREATE INDEX contest_entries_by_tournament ON contest_entries (tournament);
CREATE INDEX contest_entries_by_version ON contest_entries (name, version);

CREATE TABLE repositories (
    name TEXT PRIMARY KEY,
    url  TEXT NOT NULL
) STRICT;

ALTER TABLE tournaments ADD COLUMN changed_at_ms INTEGER;
-- JSON: who had entered a contest, or its final, at the deadline.
ALTER TABLE tournaments ADD COLUMN entrants TEXT;

-- The highest number that a game had when a tournament was deleted, so that no number is used twice.
CREATE TABLE deleted_games (
    number INTEGER PRIMARY KEY
) STRICT;
