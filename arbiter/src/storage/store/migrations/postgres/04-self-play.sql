-- Tunes: see tunes.rs.
CREATE TABLE tunes (
    tournament TEXT COLLATE "C" PRIMARY KEY,
    status     BYTEA NOT NULL, -- a rookery.v1.TuneStatus
    tuner      TEXT COLLATE "C" NOT NULL
);

-- Only ever added to.
CREATE TABLE tune_steps (
    tournament TEXT COLLATE "C" NOT NULL,
    number     BIGINT NOT NULL,
    json       TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (tournament, number)
);

-- Datagens: see datagen.rs. The first game to be reported with each opening.
CREATE TABLE datagen_openings (
    tournament TEXT COLLATE "C" NOT NULL,
    opening    BIGINT NOT NULL,
    game_index BIGINT NOT NULL,
    PRIMARY KEY (tournament, opening)
);

-- The indexes that will never have a game, since their openings were lopsided or repeats.
CREATE TABLE dropped_openings (
    tournament TEXT COLLATE "C" NOT NULL,
    game_index BIGINT NOT NULL,
    PRIMARY KEY (tournament, game_index)
);

CREATE TABLE datagen_counts (
    tournament TEXT COLLATE "C" NOT NULL,
    batch      BIGINT NOT NULL,
    games      BIGINT NOT NULL,
    positions  BIGINT NOT NULL,
    forfeited  BIGINT NOT NULL,
    lopsided   BIGINT NOT NULL,
    repeated   BIGINT NOT NULL,
    PRIMARY KEY (tournament, batch)
);

CREATE INDEX voided_games_by_tournament ON voided_games (tournament);
