ALTER TABLE tournaments ADD COLUMN previous_stage TEXT COLLATE "C";
ALTER TABLE tournaments ADD COLUMN next_stage TEXT COLLATE "C";
-- The count of games, voided games and rulings when the next stage was last chosen.
ALTER TABLE tournaments ADD COLUMN advanced_at BIGINT;

-- `game` is the number of the game that is overridden, or that was voided to be played again.
CREATE TABLE rulings (
    tournament TEXT COLLATE "C" NOT NULL,
    number     BIGINT NOT NULL,
    game       BIGINT,
    json       TEXT NOT NULL,
    PRIMARY KEY (tournament, number)
);

-- See searches.rs.
CREATE TABLE searches (
    tournament    TEXT COLLATE "C" NOT NULL,
    engine        BIGINT NOT NULL,
    moves         DOUBLE PRECISION NOT NULL,
    time_ms       DOUBLE PRECISION NOT NULL,
    depths        DOUBLE PRECISION NOT NULL,
    depth         DOUBLE PRECISION NOT NULL,
    nodes         DOUBLE PRECISION NOT NULL,
    nodes_seconds DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (tournament, engine)
);

-- See imports.rs.
CREATE TABLE imports (
    tournament  TEXT COLLATE "C" PRIMARY KEY,
    header      TEXT NOT NULL,
    results     BYTEA NOT NULL,
    duplicates  BIGINT NOT NULL,
    is_outdated BOOLEAN NOT NULL
);

CREATE TABLE imported_games (
    tournament TEXT COLLATE "C" NOT NULL,
    part       BIGINT NOT NULL,
    summaries  BYTEA NOT NULL,
    pgn        BYTEA NOT NULL,
    PRIMARY KEY (tournament, part)
);

-- A row stays when its edits are undone, since `changes` is a part of the store's version.
CREATE TABLE entry_edits (
    entry   TEXT COLLATE "C" PRIMARY KEY,
    json    TEXT NOT NULL,
    changes BIGINT NOT NULL
);

-- `ratings` were fitted at the store's version `games` and `revisions`. `gauntlet` is the last that the list started.
CREATE TABLE rating_lists (
    name      TEXT COLLATE "C" PRIMARY KEY,
    json      TEXT NOT NULL,
    games     BIGINT NOT NULL,
    revisions BIGINT NOT NULL,
    ratings   BYTEA NOT NULL,
    gauntlet  TEXT COLLATE "C"
);

CREATE TABLE list_history (
    list      TEXT COLLATE "C" NOT NULL,
    entry     TEXT COLLATE "C" NOT NULL,
    games     BIGINT NOT NULL,
    at_ms     BIGINT NOT NULL,
    elo       DOUBLE PRECISION NOT NULL,
    elo_error DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (list, entry, at_ms)
);
