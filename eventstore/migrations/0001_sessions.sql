-- Who is signed in to the console. id is a digest of the cookie, so this table lets nobody in.
CREATE TABLE sessions (
    id         TEXT PRIMARY KEY,
    holder     BYTEA  NOT NULL,
    expires_at BIGINT NOT NULL
){{.KeyedTable}};
