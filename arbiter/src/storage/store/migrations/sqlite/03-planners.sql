-- Which arbiter plans and rates each tournament: see planners.rs.
ALTER TABLE tournaments ADD COLUMN planner TEXT;
ALTER TABLE tournaments ADD COLUMN term INTEGER NOT NULL DEFAULT 0; -- rises with each new planner

-- These two stay empty, since an arbiter on SQLite is the only one.
CREATE TABLE arbiters (
    id TEXT PRIMARY KEY
) STRICT;

CREATE TABLE connected_workers (
    arbiter TEXT PRIMARY KEY,
    json    TEXT NOT NULL
) STRICT;

-- One row, which tells an arbiter whether the tokens in its memory are out of date.
CREATE TABLE token_changes (
    changes INTEGER NOT NULL
) STRICT;
INSERT INTO token_changes VALUES (0);
