-- Tests of changes to engines: see testing.rs. A test's id is that of its first stage.
CREATE TABLE tests (
    id          TEXT PRIMARY KEY,
    number      INTEGER NOT NULL UNIQUE,
    fingerprint TEXT NOT NULL, -- the same for a test that is submitted again
    change      BLOB NOT NULL,
    stages      TEXT NOT NULL
) STRICT;
CREATE INDEX tests_by_fingerprint ON tests (fingerprint);

-- The stages that have started.
CREATE TABLE test_stages (
    tournament TEXT PRIMARY KEY,
    test       TEXT NOT NULL,
    stage      INTEGER NOT NULL,
    UNIQUE (test, stage)
) STRICT;

CREATE TABLE test_workers (
    test     TEXT NOT NULL,
    worker   TEXT NOT NULL,
    arrival  INTEGER NOT NULL,
    builds   BLOB NOT NULL,
    left_out TEXT,
    PRIMARY KEY (test, worker)
) STRICT;
CREATE INDEX test_workers_left_out ON test_workers (test) WHERE left_out IS NOT NULL;

CREATE TABLE networks (
    owner TEXT NOT NULL,
    name  TEXT NOT NULL,
    hash  TEXT NOT NULL,
    bytes INTEGER NOT NULL,
    PRIMARY KEY (owner, name)
) STRICT;
CREATE INDEX networks_by_hash ON networks (hash);
