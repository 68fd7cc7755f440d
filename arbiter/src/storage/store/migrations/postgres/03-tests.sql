-- Tests of changes to engines: see testing.rs. A test's id is that of its first stage.
CREATE TABLE tests (
    id          TEXT COLLATE "C" PRIMARY KEY,
    number      BIGINT NOT NULL UNIQUE,
    fingerprint TEXT COLLATE "C" NOT NULL, -- the same for a test that is submitted again
    change      BYTEA NOT NULL,
    stages      TEXT COLLATE "C" NOT NULL
);
CREATE INDEX tests_by_fingerprint ON tests (fingerprint);

-- The stages that have started.
CREATE TABLE test_stages (
    tournament TEXT COLLATE "C" PRIMARY KEY,
    test       TEXT COLLATE "C" NOT NULL,
    stage      BIGINT NOT NULL,
    UNIQUE (test, stage)
);

CREATE TABLE test_workers (
    test     TEXT COLLATE "C" NOT NULL,
    worker   TEXT COLLATE "C" NOT NULL,
    arrival  BIGINT NOT NULL,
    builds   BYTEA NOT NULL,
    left_out TEXT COLLATE "C",
    PRIMARY KEY (test, worker)
);
CREATE INDEX test_workers_left_out ON test_workers (test) WHERE left_out IS NOT NULL;

CREATE TABLE networks (
    owner TEXT COLLATE "C" NOT NULL,
    name  TEXT COLLATE "C" NOT NULL,
    hash  TEXT COLLATE "C" NOT NULL,
    bytes BIGINT NOT NULL,
    PRIMARY KEY (owner, name)
);
CREATE INDEX networks_by_hash ON networks (hash);
