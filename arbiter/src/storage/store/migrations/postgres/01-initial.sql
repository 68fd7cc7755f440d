-- The tables of ../sqlite, which says what each column holds. They have the same columns in the
-- same order, and text sorts by its bytes, as it does in SQLite.

CREATE TABLE tournaments (
    number          BIGINT PRIMARY KEY,
    id              TEXT COLLATE "C" NOT NULL UNIQUE,
    name            TEXT COLLATE "C" NOT NULL,
    owner           TEXT COLLATE "C" NOT NULL DEFAULT '',
    state           TEXT COLLATE "C" NOT NULL,
    error           TEXT COLLATE "C",
    revision        BIGINT NOT NULL,
    games           BIGINT NOT NULL,
    games_scheduled BIGINT NOT NULL,
    games_planned   BIGINT NOT NULL,
    created_at_ms   BIGINT NOT NULL,
    kind            TEXT COLLATE "C" NOT NULL,
    planner         TEXT COLLATE "C",
    term            BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX ON tournaments (name);
CREATE INDEX ON tournaments (owner);
CREATE INDEX ON tournaments (number) WHERE state = 'running' OR planner IS NOT NULL;

CREATE TABLE tokens (
    hash          BYTEA PRIMARY KEY,
    name          TEXT COLLATE "C" NOT NULL,
    role          TEXT COLLATE "C" NOT NULL,
    created_at_ms BIGINT NOT NULL,
    revoked_at_ms BIGINT
);
CREATE UNIQUE INDEX ON tokens (name) WHERE revoked_at_ms IS NULL;

CREATE TABLE token_changes (
    changes BIGINT NOT NULL
);
INSERT INTO token_changes VALUES (0);

CREATE TABLE file_owners (
    owner         TEXT COLLATE "C" NOT NULL,
    hash          TEXT COLLATE "C" NOT NULL,
    bytes         BIGINT NOT NULL,
    held_until_ms BIGINT NOT NULL,
    PRIMARY KEY (owner, hash)
);
CREATE INDEX ON file_owners (hash);

CREATE TABLE file_uses (
    hash       TEXT COLLATE "C" NOT NULL,
    tournament TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (hash, tournament)
);

CREATE TABLE definitions (
    tournament TEXT COLLATE "C" PRIMARY KEY,
    json       TEXT COLLATE "C" NOT NULL
);

CREATE TABLE batches (
    tournament  TEXT COLLATE "C" NOT NULL,
    first_index BIGINT NOT NULL,
    json        TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (tournament, first_index)
);

CREATE TABLE games (
    number         BIGINT PRIMARY KEY,
    tournament     TEXT COLLATE "C" NOT NULL,
    game_index     BIGINT NOT NULL,
    result         BYTEA NOT NULL,
    faulted        BIGINT NOT NULL,
    worker         TEXT COLLATE "C" NOT NULL,
    finished_at_ms BIGINT NOT NULL,
    termination    TEXT COLLATE "C" NOT NULL,
    body           BYTEA NOT NULL,
    UNIQUE (tournament, game_index)
);
-- The termination comes first, so that no other query picks this index to read a tournament's games.
CREATE INDEX ON games (termination, tournament, game_index);

CREATE TABLE voided_games (
    number         BIGINT PRIMARY KEY,
    tournament     TEXT COLLATE "C" NOT NULL,
    game_index     BIGINT NOT NULL,
    worker         TEXT COLLATE "C" NOT NULL,
    finished_at_ms BIGINT NOT NULL,
    voided_at_ms   BIGINT NOT NULL,
    body           BYTEA NOT NULL
);

CREATE TABLE workers (
    name         TEXT COLLATE "C" PRIMARY KEY,
    slots        BIGINT NOT NULL DEFAULT 0,
    platform     TEXT COLLATE "C",
    speed        DOUBLE PRECISION,
    games        BIGINT NOT NULL,
    faults       BIGINT NOT NULL,
    failures     BIGINT NOT NULL,
    refusals     BIGINT NOT NULL,
    voided       BIGINT NOT NULL DEFAULT 0,
    last_seen_ms BIGINT NOT NULL,
    barred       BOOLEAN NOT NULL DEFAULT false
);
CREATE INDEX ON workers (name) WHERE barred;

CREATE TABLE fault_runs (
    tournament TEXT COLLATE "C" NOT NULL,
    engine     BIGINT NOT NULL,
    game_index BIGINT NOT NULL,
    PRIMARY KEY (tournament, engine, game_index)
);

CREATE TABLE suspensions (
    tournament TEXT COLLATE "C" NOT NULL,
    engine     BIGINT NOT NULL,
    name       TEXT COLLATE "C" NOT NULL,
    last_fault TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (tournament, engine)
);

CREATE TABLE tallies (
    tournament TEXT COLLATE "C" NOT NULL,
    venue      BIGINT NOT NULL,
    engines    BYTEA NOT NULL,
    results    BYTEA NOT NULL,
    jobs       BIGINT NOT NULL,
    PRIMARY KEY (tournament, venue, engines, results)
);

CREATE TABLE endings (
    tournament  TEXT COLLATE "C" NOT NULL,
    termination TEXT COLLATE "C" NOT NULL,
    games       BIGINT NOT NULL,
    PRIMARY KEY (tournament, termination)
);

CREATE TABLE faults (
    tournament TEXT COLLATE "C" NOT NULL,
    engine     BIGINT NOT NULL,
    reason     TEXT COLLATE "C" NOT NULL,
    forfeits   BIGINT NOT NULL,
    PRIMARY KEY (tournament, engine, reason)
);

CREATE TABLE courses (
    tournament TEXT COLLATE "C" NOT NULL,
    venue      BIGINT NOT NULL,
    on_board   BIGINT NOT NULL,
    plies      BIGINT NOT NULL,
    choices    BIGINT NOT NULL,
    PRIMARY KEY (tournament, venue)
);

CREATE TABLE fingerprints (
    fingerprint BIGINT PRIMARY KEY,
    game        BIGINT
);

CREATE TABLE shared_fingerprints (
    tournament  TEXT COLLATE "C" NOT NULL,
    game_index  BIGINT NOT NULL,
    fingerprint BIGINT NOT NULL,
    PRIMARY KEY (tournament, game_index)
);

CREATE TABLE rating_history (
    engine     TEXT COLLATE "C" NOT NULL,
    tournament TEXT COLLATE "C" NOT NULL,
    games      BIGINT NOT NULL,
    at_ms      BIGINT NOT NULL,
    elo        DOUBLE PRECISION NOT NULL,
    elo_error  DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (engine, tournament, games)
);
CREATE INDEX ON rating_history (tournament, at_ms);

CREATE TABLE fits (
    tournament TEXT COLLATE "C" PRIMARY KEY,
    revision   BIGINT NOT NULL,
    status     BYTEA NOT NULL
);

CREATE TABLE plays (
    tournament    TEXT COLLATE "C" PRIMARY KEY,
    awaits_person BOOLEAN NOT NULL,
    moved_at_ms   BIGINT NOT NULL,
    story         BYTEA NOT NULL
);

CREATE TABLE invitations (
    tournament TEXT COLLATE "C" NOT NULL,
    hash       BYTEA NOT NULL,
    team       BIGINT NOT NULL,
    PRIMARY KEY (tournament, hash)
);

CREATE TABLE play_tallies (
    signature TEXT COLLATE "C" NOT NULL,
    teams     TEXT COLLATE "C" NOT NULL,
    games     BIGINT NOT NULL
);
-- The teams of a large board can be longer than a B-tree's keys may be.
CREATE INDEX ON play_tallies USING hash (teams);

CREATE TABLE person_names (
    name    TEXT COLLATE "C" PRIMARY KEY,
    account TEXT COLLATE "C" NOT NULL
);

CREATE TABLE engine_versions (
    name            TEXT COLLATE "C" NOT NULL,
    version         BIGINT NOT NULL,
    owner           TEXT COLLATE "C" NOT NULL,
    content         TEXT COLLATE "C" NOT NULL,
    bytes           BIGINT NOT NULL,
    submitted_at_ms BIGINT NOT NULL,
    admission       TEXT COLLATE "C" NOT NULL,
    trial           TEXT COLLATE "C" NOT NULL UNIQUE,
    tried_at_ms     BIGINT NOT NULL,
    findings        BYTEA,
    rejection       BYTEA,
    json            TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (name, version)
);
CREATE INDEX ON engine_versions (owner);
CREATE INDEX ON engine_versions (admission);

CREATE TABLE engine_entries (
    name       TEXT COLLATE "C" NOT NULL,
    version    BIGINT NOT NULL,
    tournament TEXT COLLATE "C" NOT NULL,
    answered   BOOLEAN NOT NULL,
    refusal    TEXT COLLATE "C",
    PRIMARY KEY (name, version, tournament)
);
CREATE INDEX ON engine_entries (name) WHERE NOT answered;

CREATE TABLE outdated (
    tournament TEXT COLLATE "C" PRIMARY KEY
);

-- The live arbiters: see postgres/membership.rs. They all add their rows again after a crash or a
-- failover has emptied the table, so it needs no log, and renewing a row waits for no disk.
CREATE UNLOGGED TABLE arbiters (
    id            TEXT COLLATE "C" PRIMARY KEY,
    uses_redis    BOOLEAN NOT NULL,
    private       BOOLEAN NOT NULL,
    lease_seconds DOUBLE PRECISION NOT NULL,
    reaches_redis BOOLEAN NOT NULL,
    expires_at    TIMESTAMPTZ NOT NULL,
    joined_at     TIMESTAMPTZ NOT NULL DEFAULT now()
);

-- Each arbiter's workers: see workers.rs.
CREATE TABLE connected_workers (
    arbiter TEXT COLLATE "C" PRIMARY KEY,
    json    TEXT COLLATE "C" NOT NULL
);

-- These tables replace a SQLite data folder's `queue-id` and `files/`.
CREATE TABLE arena (
    id TEXT COLLATE "C" NOT NULL
);
INSERT INTO arena VALUES (md5(gen_random_uuid()::text));

CREATE TABLE files (
    hash  TEXT COLLATE "C" PRIMARY KEY,
    bytes BIGINT NOT NULL
);

CREATE TABLE file_chunks (
    hash   TEXT COLLATE "C" NOT NULL REFERENCES files ON DELETE CASCADE,
    number BIGINT NOT NULL,
    data   BYTEA NOT NULL,
    PRIMARY KEY (hash, number)
);
-- Trying to compress networks and compressed books would only cost time.
ALTER TABLE file_chunks ALTER data SET STORAGE EXTERNAL;
