package eventstore

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"text/template"

	"github.com/google/uuid"
	"github.com/pressly/goose/v3"

	"github.com/waybill/waybill/eventstore/sqldb"
)

// FormatVersion is the store format that this release writes: the number of its last migration.
const FormatVersion = 1

const versionTable = "waybill_format"

// ErrNoStore means that there is nothing to open read-only.
var ErrNoStore = errors.New("there is no store yet; `waybill serve` creates it")

//go:embed migrations/*.sql
var logMigrations embed.FS

func (s *Store) bringUpToDate(ctx context.Context, options Options) error {
	// Nothing may be written before this check, not even a lock file.
	version, err := s.formatVersion(ctx)
	switch {
	case err != nil:
		return fmt.Errorf("open %s: %w", s, err)
	case version > FormatVersion:
		return fmt.Errorf("%s has store format %d, and this version of Waybill knows formats up to %d; it was left untouched, so open it with a newer version",
			s, version, FormatVersion)
	case options.ReadOnly && version == 0:
		return fmt.Errorf("%s: %w", s, ErrNoStore)
	case options.ReadOnly && version < FormatVersion:
		return fmt.Errorf("%s has store format %d; start `waybill serve` once to migrate it to format %d", s, version, FormatVersion)
	case options.ReadOnly:
		return nil
	}
	if err := s.PrepareForWriting(ctx); err != nil || version == FormatVersion {
		return err
	}
	if err := s.migrate(ctx, options.Views); err != nil {
		return fmt.Errorf("migrate %s to format %d: %w", s, FormatVersion, err)
	}
	return nil
}

// formatVersion returns zero for a database that holds no store yet.
func (s *Store) formatVersion(ctx context.Context) (int64, error) {
	r := s.Reader(ctx)
	tables, err := sqldb.Tables(r)
	switch {
	case err != nil:
		return 0, err
	case slices.Contains(tables, versionTable):
		return sqldb.First(r, sqldb.Value[int64], "SELECT coalesce(max(version_id), 0) FROM "+versionTable)
	case len(tables) > 0 && s.Dialect() == sqldb.SQLite:
		return 0, errors.New("it is a SQLite database, but not a Waybill store; name another file")
	case slices.Contains(tables, "events") || slices.Contains(tables, "messages"):
		return 0, errors.New("it has tables of another program whose names Waybill needs; give Waybill a database of its own, or a schema with ?search_path=NAME")
	}
	return 0, nil
}

func (s *Store) migrate(ctx context.Context, views fs.FS) error {
	dialect := goose.DialectSQLite3
	if s.Dialect() == sqldb.Postgres {
		dialect = goose.DialectPostgres
	}
	var migrations []*goose.Migration
	for version := int64(1); version <= FormatVersion; version++ {
		script, err := migrationScript(version, s.Dialect(), logMigrations, views)
		if err != nil {
			return err
		}
		up := &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
			if err := s.takeTurn(ctx, tx, version); err != nil {
				return err
			}
			_, err := tx.ExecContext(ctx, script)
			return err
		}}
		migrations = append(migrations, goose.NewGoMigration(version, up, nil))
	}
	provider, err := goose.NewProvider(dialect, s.SchemaPool(), nil,
		goose.WithGoMigrations(migrations...), goose.WithTableName(versionTable), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	for {
		if _, err := provider.Up(ctx); !errors.Is(err, errOvertaken) {
			return err
		}
	}
}

var errOvertaken = errors.New("another node has done this migration")

// takeTurn has nodes that start together do each migration once. The lock is that of the
// migration's own transaction, so a pooler keeps the two together, and so does the end of a frozen node's session.
func (s *Store) takeTurn(ctx context.Context, tx *sql.Tx, version int64) error {
	if s.Dialect() != sqldb.Postgres {
		return nil
	}
	if _, err := tx.ExecContext(ctx, "SELECT pg_advisory_xact_lock(hashtext('waybill.' || current_schema()))"); err != nil {
		return err
	}
	var done bool
	err := tx.QueryRowContext(ctx, "SELECT count(*) > 0 FROM "+versionTable+" WHERE version_id = $1", version).Scan(&done)
	if done {
		return errOvertaken
	}
	return err
}

// scriptWords are what a migration's template can use.
type scriptWords struct {
	Postgres bool
	// Table ends the definition of a table with a numeric key; KeyedTable, that of any other.
	Table, KeyedTable string
	NoBytes           string
	StoreID           string
}

// migrationScript joins the files of one number, and puts them in a dialect's words.
func migrationScript(version int64, dialect sqldb.Dialect, sources ...fs.FS) (string, error) {
	words := scriptWords{Table: " STRICT", KeyedTable: " STRICT, WITHOUT ROWID", NoBytes: "x''"}
	types := strings.NewReplacer(" BIGINT", " INTEGER", " BYTEA", " BLOB")
	if dialect == sqldb.Postgres {
		words = scriptWords{Postgres: true, NoBytes: "''"}
		// Keys compare byte by byte, as in SQLite, and no update of the system's locales can reorder an index.
		types = strings.NewReplacer(" TEXT ", ` TEXT COLLATE "C" `)
	}
	words.StoreID = uuid.NewString()
	var script strings.Builder
	for _, source := range slices.DeleteFunc(sources, func(source fs.FS) bool { return source == nil }) {
		names, _ := fs.Glob(source, fmt.Sprintf("migrations/%04d_*.sql", version))
		for _, name := range names {
			parsed, err := template.ParseFS(source, name)
			if err == nil {
				err = parsed.Execute(&script, words)
			}
			if err != nil {
				return "", err
			}
		}
	}
	return types.Replace(script.String()), nil
}
