package delta

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"syscall"

	"github.com/zeebo/xxh3"

	"github.com/stillframe-dev/stillframe/internal/fault"
	"github.com/stillframe-dev/stillframe/internal/files"
)

// Names in this file are plain paths, relative to the table or absolute.

const logDir = "_delta_log"

// Exists reports whether a folder holds a table: a log with a version in it.
func Exists(dir string) bool {
	names, _ := readNames(filepath.Join(dir, logDir))
	return parseListing(names).latest >= 0
}

// isMissing reports whether an error says that there is no such file.
func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || fault.PathNotFound.Is(err)
}

var remoteURI = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*:/`)

// localPath returns the path at which DuckDB or the server can open a file.
func (t *Table) localPath(name string) (string, error) {
	if remoteURI.MatchString(name) {
		return "", fault.InvalidPlan.Errorf("The table %s has a file in another store, %s. Copy the table with its data files.", t.name(), fault.Name(name))
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(t.Dir, name)
	}
	return t.Resolve(filepath.Clean(name))
}

// list returns the names in a folder, in no order.
func (t *Table) list(name string) ([]string, error) {
	path, err := t.localPath(name)
	if err != nil {
		return nil, err
	}
	return readNames(path)
}

func readNames(path string) ([]string, error) {
	dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(0)
}

// object is an open file.
type object interface {
	io.ReadSeekCloser
	io.ReaderAt
}

func (t *Table) open(name string) (object, error) {
	path, err := t.localPath(name)
	if err != nil {
		return nil, err
	}
	return files.File{Name: filepath.Base(name), Path: path}.Open()
}

func (t *Table) read(name string) ([]byte, error) {
	file, err := t.open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

func (t *Table) stat(name string) (fs.FileInfo, error) {
	path, err := t.localPath(name)
	if err != nil {
		return nil, err
	}
	return os.Stat(path)
}

// stamp tells a file from any other that has had its name. Clocks tick too
// slowly for times alone to do that, so it includes how the file begins.
func (t *Table) stamp(name string) (string, error) {
	info, err := t.stat(name)
	if err != nil {
		return "", err
	}
	file, err := t.open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	head := make([]byte, min(info.Size(), 4096))
	_, err = io.ReadFull(file, head)
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano(), xxh3.Hash(head)), err
}

// putIfAbsent durably makes a file, whole or not at all. If the name is taken,
// the error is fs.ErrExist.
func (t *Table) putIfAbsent(name string, content []byte) error {
	return t.publish(name, content, os.Link)
}

// put durably makes or replaces a file, whole or not at all.
func (t *Table) put(name string, content []byte) error { return t.publish(name, content, os.Rename) }

func (t *Table) publish(name string, content []byte, place func(from, to string) error) error {
	dir, err := t.localPath(filepath.Dir(name))
	if err != nil {
		return err
	}
	if err := files.MakeDirs(dir); err != nil {
		return err
	}
	temporary := filepath.Join(dir, "."+rand.Text()+".tmp")
	defer os.Remove(temporary)
	if err := os.WriteFile(temporary, content, 0o666); err != nil {
		return err
	}
	if err := files.Sync(temporary); err != nil {
		return err
	}
	if err := place(temporary, filepath.Join(dir, filepath.Base(name))); err != nil {
		return err
	}
	return files.Sync(dir)
}

// remove deletes a file, if it is there. Of a link, it deletes the link.
func (t *Table) remove(name string) error {
	dir, err := t.localPath(filepath.Dir(name))
	if err != nil {
		return err
	}
	if err := os.Remove(filepath.Join(dir, filepath.Base(name))); !isMissing(err) {
		return err
	}
	return nil
}
