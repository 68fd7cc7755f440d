-- What each tournament is for: see kinds.rs.
ALTER TABLE tournaments ADD COLUMN kind TEXT NOT NULL DEFAULT 'official';
UPDATE tournaments SET kind = CASE
    WHEN id IN (SELECT tournament FROM plays) THEN 'play'
    WHEN hidden THEN 'admission'
    WHEN name = 'survey' AND (
        SELECT json ->> '$.engines[0].name' = 'deeper' AND json ->> '$.engines[1].name' = 'shallower'
           AND json -> '$.engines[0].program.builtin' NOT NULL AND json -> '$.engines[1].program.builtin' NOT NULL
        FROM definitions WHERE tournament = id
    ) THEN 'survey'
    WHEN 'author' = (
        SELECT role FROM tokens WHERE tokens.name = owner AND tokens.created_at_ms <= tournaments.created_at_ms
        ORDER BY tokens.created_at_ms DESC LIMIT 1
    ) THEN 'private'
    ELSE 'official'
END;
ALTER TABLE tournaments DROP COLUMN hidden;

-- An SPRT names its model.
UPDATE definitions
SET json = json_set(
    json_remove(json, '$.sprt.logistic'),
    '$.sprt.model', iif(json ->> '$.sprt.logistic', 'logistic', 'normalized'),
    '$.sprt.by_games', json('false')
)
WHERE json_type(json, '$.sprt') = 'object';

-- To find repeated games: see repeats.rs.
ALTER TABLE courses DROP COLUMN repeats;
DROP TABLE fingerprints;
CREATE TABLE fingerprints (
    fingerprint INTEGER PRIMARY KEY,
    game        INTEGER                -- the number of the only game that has it; NULL once it is shared
) STRICT;
CREATE TABLE shared_fingerprints (
    tournament  TEXT NOT NULL,
    game_index  INTEGER NOT NULL,
    fingerprint INTEGER NOT NULL,
    PRIMARY KEY (tournament, game_index)
) STRICT, WITHOUT ROWID;

CREATE INDEX rating_history_by_time ON rating_history (tournament, at_ms);
CREATE INDEX tokens_by_account ON tokens (name COLLATE NOCASE);

-- The account whose games are rated under each person's name.
CREATE TABLE person_names (
    name    TEXT PRIMARY KEY,
    account TEXT NOT NULL
) STRICT, WITHOUT ROWID;
DELETE FROM play_tallies;

-- The tournaments whose fingerprints, play tallies, file uses and fits have yet to be made.
CREATE TABLE outdated (
    tournament TEXT PRIMARY KEY
) STRICT, WITHOUT ROWID;
INSERT INTO outdated SELECT id FROM tournaments;

-- To remove the uploads that nothing needs: see uploads.rs.
ALTER TABLE file_owners ADD COLUMN held_until_ms INTEGER NOT NULL DEFAULT 0;
CREATE INDEX file_owners_by_hash ON file_owners (hash);
CREATE TABLE file_uses (
    hash       TEXT NOT NULL,
    tournament TEXT NOT NULL,
    PRIMARY KEY (hash, tournament)
) STRICT, WITHOUT ROWID;
