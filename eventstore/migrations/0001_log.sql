-- One row: who the store is, and where its log ends. On PostgreSQL, locking it is the log's lock.
CREATE TABLE log_head (
    one      BIGINT PRIMARY KEY CHECK (one = 1),
    store_id TEXT   NOT NULL,
    position BIGINT NOT NULL,
    hash     BYTEA  NOT NULL,
    time     BIGINT NOT NULL
){{.Table}};
INSERT INTO log_head VALUES (1, '{{.StoreID}}', 0, {{.NoBytes}}, 0);

CREATE TABLE events (
    position       BIGINT PRIMARY KEY,
    stream         TEXT   NOT NULL,
    version        BIGINT NOT NULL,
    type           TEXT   NOT NULL,
    schema_version BIGINT NOT NULL,
    queue          TEXT   NOT NULL,
    message        BIGINT NOT NULL,
    actor          TEXT   NOT NULL,
    time           BIGINT NOT NULL,
    data           BYTEA  NOT NULL,
    hash           BYTEA  NOT NULL
){{.Table}};
CREATE INDEX events_by_message ON events (message) WHERE message <> 0;
CREATE INDEX events_by_delivery ON events (stream) WHERE message = 0 AND type LIKE 'delivery.%';

-- What is left of purged events: 32 bytes each, one after another. They belong to the positions
-- that the event at purge lists, from first on. No row crosses a multiple of 4096.
CREATE TABLE leaves (
    first  BIGINT PRIMARY KEY,
    purge  BIGINT NOT NULL,
    leaves BYTEA  NOT NULL
){{.Table}};

-- It has a row only inside the transaction of a purge, which alone may delete events.
CREATE TABLE purge_permit (
    purge BIGINT PRIMARY KEY
){{.Table}};

{{if .Postgres}}
CREATE FUNCTION refuse_log_change() RETURNS trigger LANGUAGE plpgsql AS
$$ BEGIN
    IF TG_OP = 'DELETE' AND EXISTS (SELECT 1 FROM purge_permit) THEN RETURN NULL; END IF;
    RAISE EXCEPTION 'the event log is append-only';
END $$;
CREATE TRIGGER events_are_immutable BEFORE UPDATE OR DELETE OR TRUNCATE ON events
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_log_change();
{{else}}
CREATE TRIGGER events_are_not_updated BEFORE UPDATE ON events
BEGIN SELECT RAISE(ABORT, 'the event log is append-only'); END;
CREATE TRIGGER events_are_not_deleted BEFORE DELETE ON events WHEN NOT EXISTS (SELECT 1 FROM purge_permit)
BEGIN SELECT RAISE(ABORT, 'the event log is append-only'); END;
{{end}}

-- id is 16 times the position of the event that has the body's digest, plus the body's slot.
CREATE TABLE bodies (
    id   BIGINT PRIMARY KEY,
    data BYTEA  NOT NULL
){{.Table}};

CREATE TABLE checkpoints (
    name     TEXT PRIMARY KEY,
    position BIGINT NOT NULL
){{.KeyedTable}};

CREATE TABLE secrets (
    name  TEXT PRIMARY KEY,
    value BYTEA NOT NULL
){{.KeyedTable}};

-- profile is JSON: what a node says of itself.
CREATE TABLE nodes (
    name       TEXT PRIMARY KEY,
    started_at BIGINT NOT NULL,
    renewed_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    profile    BYTEA  NOT NULL
){{.KeyedTable}};

-- Work that only one node may do at a time. It is that node's for as long as its lease lasts.
CREATE TABLE duties (
    name TEXT PRIMARY KEY,
    node TEXT NOT NULL
){{.KeyedTable}};

-- Who is signed in to the console. id is a digest of the cookie, so this table lets nobody in.
CREATE TABLE sessions (
    id         TEXT PRIMARY KEY,
    holder     BYTEA  NOT NULL,
    expires_at BIGINT NOT NULL
){{.KeyedTable}};
