{{/* A SQLite index ends in the row's number anyway. */}}
{{$seq := ""}}{{if .Postgres}}{{$seq = ", seq"}}{{end}}

-- seq is the position of the message's first event. shelf is a hash of queue, type, state and stage,
-- or zero in the trash. details is CBOR: what no query filters on.
CREATE TABLE messages (
    seq             BIGINT PRIMARY KEY,
    id              TEXT   NOT NULL,
    queue           TEXT   NOT NULL,
    type            TEXT   NOT NULL,
    key             TEXT   NOT NULL,
    company         TEXT   NOT NULL,
    idempotency_key TEXT   NOT NULL,
    created_at      BIGINT NOT NULL,
    shelf           BIGINT NOT NULL,
    lane            TEXT   NOT NULL,
    state           TEXT   NOT NULL,
    stage           TEXT   NOT NULL,
    error_group     TEXT   NOT NULL,
    error_body      BIGINT NOT NULL,
    waiting_since   BIGINT NOT NULL,
    updated_at      BIGINT NOT NULL,
    trashed_at      BIGINT NOT NULL,
    version         BIGINT NOT NULL,
    position        BIGINT NOT NULL,
    details         BYTEA  NOT NULL
){{.Table}};
CREATE INDEX messages_by_shelf ON messages (shelf{{$seq}});
CREATE INDEX messages_by_key ON messages (key{{$seq}}) WHERE key <> '';
CREATE INDEX messages_by_company ON messages (company{{$seq}}) WHERE company <> '';
CREATE INDEX messages_by_error ON messages (error_group{{$seq}}) WHERE error_group <> '';
CREATE INDEX messages_by_lane ON messages (queue, lane{{$seq}}) WHERE lane <> '';
CREATE INDEX messages_by_wait ON messages (queue, waiting_since) WHERE waiting_since <> 0;
CREATE UNIQUE INDEX messages_by_idempotency_key ON messages (queue, idempotency_key) WHERE idempotency_key <> '';

-- One row for each effective key that has unfinished messages. While a bundle holds it,
-- it has no head. ready_at is zero unless the head could be claimed at that time.
CREATE TABLE lanes (
    queue    TEXT   NOT NULL,
    lane     TEXT   NOT NULL,
    bundle   BIGINT NOT NULL,
    head     BIGINT NOT NULL,
    type     TEXT   NOT NULL,
    contract TEXT   NOT NULL,
    ready_at BIGINT NOT NULL,
    PRIMARY KEY (queue, lane)
){{.KeyedTable}};
CREATE INDEX lanes_ready ON lanes (queue, type, contract, ready_at, head) WHERE ready_at <> 0;
CREATE INDEX lanes_blocked ON lanes (queue, ready_at, head) WHERE ready_at = 0 AND head <> 0;

CREATE TABLE bundles (
    id          BIGINT PRIMARY KEY,
    queue       TEXT   NOT NULL,
    node        TEXT   NOT NULL,
    task        BIGINT NOT NULL,
    started_at  BIGINT NOT NULL,
    state       TEXT   NOT NULL,
    finished_at BIGINT NOT NULL,
    version     BIGINT NOT NULL,
    runs        BYTEA  NOT NULL,
    later       BYTEA  NOT NULL
){{.Table}};
CREATE INDEX bundles_by_queue ON bundles (queue{{if .Postgres}}, id{{end}});
CREATE INDEX bundles_running ON bundles (id) WHERE finished_at = 0;

-- The states of queues, types and endpoints, as JSON. They are few, and read whole.
CREATE TABLE states (
    kind  TEXT  NOT NULL,
    name  TEXT  NOT NULL,
    state BYTEA NOT NULL,
    PRIMARY KEY (kind, name)
){{.KeyedTable}};

-- position is that of the event that is told of. behind is 1 while an earlier delivery of the line is Pending.
CREATE TABLE deliveries (
    position     BIGINT NOT NULL,
    endpoint     TEXT   NOT NULL,
    event        TEXT   NOT NULL,
    queue        TEXT   NOT NULL,
    message      BIGINT NOT NULL,
    test         BIGINT NOT NULL,
    line         TEXT   NOT NULL,
    state        TEXT   NOT NULL,
    behind       BIGINT NOT NULL,
    failures     BIGINT NOT NULL,
    due_at       BIGINT NOT NULL,
    requested_at BIGINT NOT NULL,
    version      BIGINT NOT NULL,
    last_event   BIGINT NOT NULL,
    PRIMARY KEY (position, endpoint)
){{.KeyedTable}};
CREATE INDEX deliveries_by_state ON deliveries (endpoint, state, position);
CREATE INDEX deliveries_by_message ON deliveries (message) WHERE message <> 0;
CREATE INDEX deliveries_by_line ON deliveries (endpoint, line, position) WHERE due_at <> 0;
CREATE INDEX deliveries_due ON deliveries (endpoint, behind, due_at, position) WHERE due_at <> 0;

-- A row has the words of a few neighbouring messages, the first of which is its key. holders says which has which.
{{if .Postgres}}
CREATE TABLE search (
    rowid   BIGINT PRIMARY KEY,
    words   TEXT   NOT NULL,
    holders BYTEA  NOT NULL
) WITH (toast_tuple_target = 8160);
CREATE INDEX search_by_word ON search USING gin (string_to_array(words, ' ')) WITH (gin_pending_list_limit = 1024);
{{else}}
-- The words are split before they get here; the ascii tokenizer leaves them as they are.
CREATE VIRTUAL TABLE search USING fts5 (words, holders UNINDEXED, tokenize = 'ascii', detail = none, columnsize = 0);
INSERT INTO search (search, rank) VALUES ('secure-delete', 1);
{{end}}
