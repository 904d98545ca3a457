-- Records, events and triggers are JSON. The other columns repeat the fields that are searched.
CREATE TABLE incidents (
    id         TEXT PRIMARY KEY,
    version    INTEGER NOT NULL,
    key        TEXT NOT NULL,
    ordinal    INTEGER NOT NULL,
    active_key TEXT,
    status     TEXT NOT NULL,
    deadline   INTEGER,
    comment_at INTEGER,
    record     BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX incidents_history ON incidents (key, ordinal);
CREATE UNIQUE INDEX incidents_active ON incidents (active_key) WHERE active_key IS NOT NULL;
CREATE INDEX incidents_status ON incidents (status, id);
CREATE INDEX incidents_deadline ON incidents (deadline) WHERE deadline IS NOT NULL;
CREATE INDEX incidents_comment ON incidents (comment_at) WHERE comment_at IS NOT NULL;

CREATE TABLE checkpoints (
    incident TEXT PRIMARY KEY,
    data     BLOB NOT NULL
) STRICT;

CREATE TABLE events (
    incident TEXT NOT NULL,
    seq      INTEGER NOT NULL,
    event    BLOB NOT NULL,
    PRIMARY KEY (incident, seq)
) STRICT;

CREATE TABLE reports (
    incident TEXT NOT NULL,
    fence    INTEGER NOT NULL,
    report   BLOB NOT NULL,
    PRIMARY KEY (incident, fence)
) STRICT;

CREATE TABLE triggers (
    id       TEXT PRIMARY KEY,
    check_at INTEGER NOT NULL,
    request  BLOB NOT NULL
) STRICT;
CREATE INDEX triggers_check ON triggers (check_at);

CREATE TABLE ledgers (
    repository INTEGER PRIMARY KEY,
    version    INTEGER NOT NULL,
    ledger     BLOB NOT NULL
) STRICT;
