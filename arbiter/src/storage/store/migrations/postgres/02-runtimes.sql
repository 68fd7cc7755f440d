-- What each worker last reported, as names with spaces between them.
ALTER TABLE workers ADD COLUMN protections TEXT COLLATE "C" NOT NULL DEFAULT '';
ALTER TABLE workers ADD COLUMN runtimes TEXT COLLATE "C" NOT NULL DEFAULT '';
