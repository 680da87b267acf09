package maintenance

import (
	"cmp"
	"context"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/eventstore/sqldb"
	"github.com/waybill/waybill/handlers/maintenance/archive"
	"github.com/waybill/waybill/handlers/maintenance/linefile"
)

// Manifest is the first line of an export.
type Manifest struct {
	// Format is the store's.
	Format   int         `json:"waybill_export"`
	StoreID  string      `json:"store_id"`
	Position int64       `json:"position"`
	Hash     string      `json:"hash"`
	Time     domain.Time `json:"time"`
	// ArchiveDir is where the store had its archive, which an export leaves out, and ArchiveFiles how many files were there.
	ArchiveDir   string `json:"archive_dir"`
	ArchiveFiles int    `json:"archive_files"`
	// Withheld names the secrets that were left out.
	Withheld []string `json:"withheld_secrets,omitempty"`
}

// exportLine is each later line. One field is set.
type exportLine struct {
	linefile.Line
	Leaves     *eventstore.Leaves `json:"leaves,omitempty"`
	Checkpoint *checkpoint        `json:"checkpoint,omitempty"`
	Secret     *secret            `json:"secret,omitempty"`
}

type checkpoint struct {
	Name     string `json:"name"`
	Position int64  `json:"position"`
}

type secret struct {
	Name  string `json:"name"`
	Value []byte `json:"value"`
}

// Export writes the store as of one commit, also beside a server. The views are left out, since the log
// makes them. It refuses a damaged log, which Import would refuse later, when the store may be gone.
func Export(ctx context.Context, store *eventstore.Store, kept archive.Archive, path string, withSecrets bool, progress Progress) (m Manifest, err error) {
	files, err := kept.Files()
	if err != nil {
		return m, err
	}
	w, err := linefile.Create(path)
	if err != nil {
		return m, err
	}
	defer w.Discard()
	err = store.Snapshot(ctx, func(r sqldb.Reader) error {
		head, err := eventstore.ReadHead(r)
		if err != nil {
			return err
		}
		m = Manifest{
			Format: eventstore.FormatVersion, StoreID: store.ID, Position: head.Position, Hash: hex.EncodeToString(head.Hash), Time: head.Now,
			ArchiveDir: kept.Dir, ArchiveFiles: len(files),
		}
		beside, err := besideTheLog(r, &m, withSecrets)
		if err := cmp.Or(err, w.Add(m), addAll(w, beside)); err != nil {
			return err
		}
		from := int64(0)
		_, err = eventstore.Walk(r, nil, func(_ []*domain.Event, through int64) error {
			err := exportStretch(r, w, from, through+1)
			from = through + 1
			progress("log", through, head.Position)
			return err
		})
		return err
	})
	if err == nil {
		_, err = w.Finish()
	}
	return m, err
}

// besideTheLog returns the lines of the subscribers' checkpoints and of the secrets, or notes that those are withheld.
func besideTheLog(r sqldb.Reader, m *Manifest, withSecrets bool) (lines []exportLine, err error) {
	checkpoints, err := eventstore.Checkpoints(r)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(checkpoints)) {
		if strings.HasPrefix(name, eventstore.SubscriberPrefix) {
			lines = append(lines, exportLine{Checkpoint: &checkpoint{name, checkpoints[name]}})
		}
	}
	names, err := eventstore.SecretNames(r)
	if err != nil || !withSecrets {
		m.Withheld = names
		return lines, err
	}
	for _, name := range names {
		value, err := eventstore.Secret(r, name)
		if err != nil {
			return nil, err
		}
		lines = append(lines, exportLine{Secret: &secret{name, value}})
	}
	return lines, nil
}

func addAll(w *linefile.Writer, lines []exportLine) error {
	for _, line := range lines {
		if err := w.Add(line); err != nil {
			return err
		}
	}
	return nil
}

func exportStretch(r sqldb.Reader, w *linefile.Writer, from, to int64) error {
	leaves, err := eventstore.LeavesBetween(r, from, to)
	for i := 0; err == nil && i < len(leaves); i++ {
		err = w.Add(exportLine{Leaves: &leaves[i]})
	}
	if err != nil {
		return err
	}
	records, err := eventstore.RecordsBetween(r, from, to)
	if err != nil {
		return err
	}
	return w.AddLog(records, func(each func(domain.BodyID, []byte) error) error { return eventstore.BodiesBetween(r, from, to, each) })
}
