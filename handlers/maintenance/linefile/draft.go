package linefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// Draft is a file that is being written, for its owner alone, beside the place where it will be.
type Draft struct {
	*os.File
	path string
}

// NewDraft refuses a path that is taken.
func NewDraft(path string) (*Draft, error) {
	if _, err := os.Lstat(path); err == nil {
		return nil, fmt.Errorf("%s exists already, and was left as it is; name another file", path)
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.part")
	if fault, is := errors.AsType[*fs.PathError](err); is {
		return nil, fmt.Errorf("%s cannot be written: %w", path, fault.Err)
	}
	return &Draft{file, path}, err
}

// Keep puts the file on disk, under its name.
func (d *Draft) Keep() error {
	if err := errors.Join(d.Sync(), d.Close()); err != nil {
		return err
	}
	if err := os.Rename(d.Name(), d.path); err != nil {
		return err
	}
	return syncFolder(filepath.Dir(d.path))
}

// Discard does nothing after Keep has succeeded.
func (d *Draft) Discard() {
	_ = d.Close()
	_ = os.Remove(d.Name())
}

// MakeFolder makes a folder, and those above it, so that they outlast a power cut.
func MakeFolder(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := MakeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncFolder(filepath.Dir(path))
}

func syncFolder(path string) error {
	if runtime.GOOS == "windows" {
		// It has no way to sync a folder.
		return nil
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
