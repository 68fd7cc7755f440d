-- One small row each, since every commit of games rewrites it.
CREATE TABLE tournaments (
    number        INTEGER PRIMARY KEY, -- in order of submission
    id            TEXT NOT NULL UNIQUE,
    name          TEXT NOT NULL,
    owner         TEXT NOT NULL DEFAULT '', -- the name of the token that submitted it
    state         TEXT NOT NULL,
    error         TEXT,
    hidden        INTEGER NOT NULL DEFAULT 0, -- an admission's or a game with people, which no list, metric or overall rating includes
    revision      INTEGER NOT NULL,    -- rises with each change to the definition, batches or suspensions, and each void
    games         INTEGER NOT NULL,
    games_scheduled INTEGER NOT NULL,  -- stored, or in a batch and still to be played
    games_planned INTEGER NOT NULL,    -- those, and the games that later batches are expected to add
    created_at_ms INTEGER NOT NULL
) STRICT;
CREATE INDEX tournaments_by_name ON tournaments (name);
CREATE INDEX tournaments_by_owner ON tournaments (owner);

CREATE TABLE tokens (
    hash          BLOB PRIMARY KEY,    -- BLAKE3
    name          TEXT NOT NULL,
    role          TEXT NOT NULL,
    created_at_ms INTEGER NOT NULL,
    revoked_at_ms INTEGER
) STRICT, WITHOUT ROWID;
CREATE UNIQUE INDEX tokens_by_name ON tokens (name) WHERE revoked_at_ms IS NULL;

-- Who has shown, by uploading it, that they have a file.
CREATE TABLE file_owners (
    owner TEXT NOT NULL,
    hash  TEXT NOT NULL,
    bytes INTEGER NOT NULL,
    PRIMARY KEY (owner, hash)
) STRICT, WITHOUT ROWID;

CREATE TABLE definitions (
    tournament TEXT PRIMARY KEY,
    json       TEXT NOT NULL
) STRICT;

-- Only ever added to.
CREATE TABLE batches (
    tournament  TEXT NOT NULL,
    first_index INTEGER NOT NULL,
    json        TEXT NOT NULL,
    PRIMARY KEY (tournament, first_index)
) STRICT;

CREATE TABLE games (
    number         INTEGER PRIMARY KEY AUTOINCREMENT, -- in the order stored; a cursor, so never used again
    tournament     TEXT NOT NULL,
    game_index     INTEGER NOT NULL,
    result         BLOB NOT NULL,      -- as one game's part of tallies.results
    faulted        INTEGER NOT NULL,   -- a bit for each team that forfeited, other than by resigning
    worker         TEXT NOT NULL,
    finished_at_ms INTEGER NOT NULL,
    termination    TEXT NOT NULL,
    body           BLOB NOT NULL,      -- see codec.rs
    UNIQUE (tournament, game_index)
) STRICT;
CREATE INDEX games_by_termination ON games (tournament, termination, game_index);

-- Games that were taken back. They are evidence, and count for nothing.
CREATE TABLE voided_games (
    number         INTEGER PRIMARY KEY,
    tournament     TEXT NOT NULL,
    game_index     INTEGER NOT NULL,
    worker         TEXT NOT NULL,
    finished_at_ms INTEGER NOT NULL,
    voided_at_ms   INTEGER NOT NULL,
    body           BLOB NOT NULL
) STRICT;

CREATE TABLE workers (
    name         TEXT PRIMARY KEY,
    slots        INTEGER NOT NULL DEFAULT 0,
    platform     TEXT,
    speed        REAL,
    games        INTEGER NOT NULL,
    faults       INTEGER NOT NULL,     -- of engines, in those games
    failures     INTEGER NOT NULL,
    refusals     INTEGER NOT NULL,
    voided       INTEGER NOT NULL DEFAULT 0,
    last_seen_ms INTEGER NOT NULL,
    barred       INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

-- The games that each engine has forfeited since its last without a fault.
CREATE TABLE fault_runs (
    tournament TEXT NOT NULL,
    engine     INTEGER NOT NULL,
    game_index INTEGER NOT NULL,
    PRIMARY KEY (tournament, engine, game_index)
) STRICT, WITHOUT ROWID;

CREATE TABLE suspensions (
    tournament TEXT NOT NULL,
    engine     INTEGER NOT NULL,
    name       TEXT NOT NULL,
    last_fault TEXT NOT NULL,
    PRIMARY KEY (tournament, engine)
) STRICT, WITHOUT ROWID;

-- The tables below are sums over the games, kept in the transaction that stores each.

-- How many jobs of a group went just so.
CREATE TABLE tallies (
    tournament TEXT NOT NULL,
    venue      INTEGER NOT NULL,
    engines    BLOB NOT NULL,          -- by team in the first game, 16 bits each, big-endian
    results    BLOB NOT NULL,          -- for each game: 1 if it had a forfeit, then places by team; zeros if unplayed
    jobs       INTEGER NOT NULL,
    PRIMARY KEY (tournament, venue, engines, results)
) STRICT, WITHOUT ROWID;

CREATE TABLE endings (
    tournament  TEXT NOT NULL,
    termination TEXT NOT NULL,
    games       INTEGER NOT NULL,
    PRIMARY KEY (tournament, termination)
) STRICT, WITHOUT ROWID;

CREATE TABLE faults (
    tournament TEXT NOT NULL,
    engine     INTEGER NOT NULL,
    reason     TEXT NOT NULL,
    forfeits   INTEGER NOT NULL,
    PRIMARY KEY (tournament, engine, reason)
) STRICT, WITHOUT ROWID;

-- How games ran. All but `repeats` leave out games with a forfeit.
CREATE TABLE courses (
    tournament TEXT NOT NULL,
    venue      INTEGER NOT NULL,
    on_board   INTEGER NOT NULL,       -- games that no limit ended
    plies      INTEGER NOT NULL,
    choices    INTEGER NOT NULL,       -- legal moves, summed over those plies; from a sample
    repeats    INTEGER NOT NULL,
    PRIMARY KEY (tournament, venue)
) STRICT, WITHOUT ROWID;

-- To notice repeated games: see courses.rs.
CREATE TABLE fingerprints (
    fingerprint INTEGER PRIMARY KEY,
    games       INTEGER NOT NULL
) STRICT;

-- Each engine's rating at the end of a tournament, and after each step of a ladder.
CREATE TABLE rating_history (
    engine     TEXT NOT NULL,
    tournament TEXT NOT NULL,
    games      INTEGER NOT NULL,
    at_ms      INTEGER NOT NULL,
    elo        REAL NOT NULL,
    elo_error  REAL NOT NULL,
    PRIMARY KEY (engine, tournament, games)
) STRICT, WITHOUT ROWID;

-- The last fit to the tallies: a rookery.v1.TournamentStatus with its standings and configurations.
CREATE TABLE fits (
    tournament TEXT PRIMARY KEY,
    revision   INTEGER NOT NULL,       -- the tournament's, when the tallies were read
    status     BLOB NOT NULL
) STRICT;

-- Games with people. Each is a hidden tournament of one game.
CREATE TABLE plays (
    tournament    TEXT PRIMARY KEY,
    awaits_person INTEGER NOT NULL,
    moved_at_ms   INTEGER NOT NULL,
    story         BLOB NOT NULL           -- a rookery.v1.Transcript with no ending
) STRICT;

CREATE TABLE invitations (
    tournament TEXT NOT NULL,
    hash       BLOB NOT NULL,             -- of the secret
    team       INTEGER NOT NULL,
    PRIMARY KEY (tournament, hash)
) STRICT, WITHOUT ROWID;

-- How many games with people went just so, over all their tournaments.
CREATE TABLE play_tallies (
    signature TEXT NOT NULL,
    teams     TEXT NOT NULL,              -- JSON: see plays.rs
    games     INTEGER NOT NULL,
    PRIMARY KEY (signature, teams)
) STRICT, WITHOUT ROWID;

-- The registry. All versions of a name have one owner.
CREATE TABLE engine_versions (
    name            TEXT NOT NULL,
    version         INTEGER NOT NULL,
    owner           TEXT NOT NULL,
    content         TEXT NOT NULL,        -- the hash of `json`
    bytes           INTEGER NOT NULL,
    submitted_at_ms INTEGER NOT NULL,
    admission       TEXT NOT NULL,
    trial           TEXT NOT NULL UNIQUE, -- the hidden tournament of its last admission
    tried_at_ms     INTEGER NOT NULL,
    findings        BLOB,                 -- a rookery.v1.CheckReport
    rejection       BLOB,                 -- a rookery.v1.Rejection
    json            TEXT NOT NULL,
    PRIMARY KEY (name, version)
) STRICT;
CREATE INDEX engine_versions_by_owner ON engine_versions (owner);
CREATE INDEX engine_versions_by_admission ON engine_versions (admission);

-- The ladders that a version has asked to enter. Whether it has retired is in their definitions.
CREATE TABLE engine_entries (
    name       TEXT NOT NULL,
    version    INTEGER NOT NULL,
    tournament TEXT NOT NULL,
    answered   INTEGER NOT NULL,
    refusal    TEXT,
    PRIMARY KEY (name, version, tournament)
) STRICT, WITHOUT ROWID;
CREATE INDEX engine_entries_unanswered ON engine_entries (name) WHERE NOT answered;
