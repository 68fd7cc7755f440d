ALTER TABLE tournaments ADD COLUMN previous_stage TEXT;
ALTER TABLE tournaments ADD COLUMN next_stage TEXT;
-- The count of games, voided games and rulings when the next stage was last chosen.
ALTER TABLE tournaments ADD COLUMN advanced_at INTEGER;

-- `game` is the number of the game that is overridden, or that was voided to be played again.
CREATE TABLE rulings (
    tournament TEXT NOT NULL,
    number     INTEGER NOT NULL,
    game       INTEGER,
    json       TEXT NOT NULL,
    PRIMARY KEY (tournament, number)
) STRICT;

-- See searches.rs.
CREATE TABLE searches (
    tournament    TEXT NOT NULL,
    engine        INTEGER NOT NULL,
    moves         REAL NOT NULL,
    time_ms       REAL NOT NULL,
    depths        REAL NOT NULL,
    depth         REAL NOT NULL,
    nodes         REAL NOT NULL,
    nodes_seconds REAL NOT NULL,
    PRIMARY KEY (tournament, engine)
) STRICT;

-- See imports.rs.
CREATE TABLE imports (
    tournament  TEXT PRIMARY KEY,
    header      TEXT NOT NULL,
    results     BLOB NOT NULL,
    duplicates  INTEGER NOT NULL,
    is_outdated INTEGER NOT NULL
) STRICT;

CREATE TABLE imported_games (
    tournament TEXT NOT NULL,
    part       INTEGER NOT NULL,
    summaries  BLOB NOT NULL,
    pgn        BLOB NOT NULL,
    PRIMARY KEY (tournament, part)
) STRICT;

-- A row stays when its edits are undone, since `changes` is a part of the store's version.
CREATE TABLE entry_edits (
    entry   TEXT PRIMARY KEY,
    json    TEXT NOT NULL,
    changes INTEGER NOT NULL
) STRICT;

-- `ratings` were fitted at the store's version `games` and `revisions`. `gauntlet` is the last that the list started.
CREATE TABLE rating_lists (
    name      TEXT PRIMARY KEY,
    json      TEXT NOT NULL,
    games     INTEGER NOT NULL,
    revisions INTEGER NOT NULL,
    ratings   BLOB NOT NULL,
    gauntlet  TEXT
) STRICT;

CREATE TABLE list_history (
    list      TEXT NOT NULL,
    entry     TEXT NOT NULL,
    games     INTEGER NOT NULL,
    at_ms     INTEGER NOT NULL,
    elo       REAL NOT NULL,
    elo_error REAL NOT NULL,
    PRIMARY KEY (list, entry, at_ms)
) STRICT;
