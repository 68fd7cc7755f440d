-- Tunes: see tunes.rs.
CREATE TABLE tunes (
    tournament TEXT PRIMARY KEY,
    status     BLOB NOT NULL, -- a rookery.v1.TuneStatus
    tuner      TEXT NOT NULL
) STRICT;

-- Only ever added to.
CREATE TABLE tune_steps (
    tournament TEXT NOT NULL,
    number     INTEGER NOT NULL,
    json       TEXT NOT NULL,
    PRIMARY KEY (tournament, number)
) STRICT;

-- Datagens: see datagen.rs. The first game to be reported with each opening.
CREATE TABLE datagen_openings (
    tournament TEXT NOT NULL,
    opening    INTEGER NOT NULL,
    game_index INTEGER NOT NULL,
    PRIMARY KEY (tournament, opening)
) STRICT, WITHOUT ROWID;

-- The indexes that will never have a game, since their openings were lopsided or repeats.
CREATE TABLE dropped_openings (
    tournament TEXT NOT NULL,
    game_index INTEGER NOT NULL,
    PRIMARY KEY (tournament, game_index)
) STRICT, WITHOUT ROWID;

CREATE TABLE datagen_counts (
    tournament TEXT NOT NULL,
    batch      INTEGER NOT NULL,
    games      INTEGER NOT NULL,
    positions  INTEGER NOT NULL,
    forfeited  INTEGER NOT NULL,
    lopsided   INTEGER NOT NULL,
    repeated   INTEGER NOT NULL,
    PRIMARY KEY (tournament, batch)
) STRICT, WITHOUT ROWID;

CREATE INDEX voided_games_by_tournament ON voided_games (tournament);
