-- What happened in a queue within a span of seconds, from the second starts_at on. It holds only counts, so a purge need not touch it.
CREATE TABLE chart_counts (
    span      BIGINT NOT NULL,
    starts_at BIGINT NOT NULL,
    queue     TEXT   NOT NULL,
    accepted  BIGINT NOT NULL,
    processed BIGINT NOT NULL,
    retried   BIGINT NOT NULL,
    failed    BIGINT NOT NULL,
    PRIMARY KEY (span, starts_at, queue)
){{.KeyedTable}};
