-- profile is JSON: what a node says of itself.
ALTER TABLE nodes ADD COLUMN renewed_at BIGINT NOT NULL DEFAULT 0;
ALTER TABLE nodes ADD COLUMN profile BYTEA NOT NULL DEFAULT {{.NoBytes}};
