// Package files owns the folder that clients see as "/". It turns their paths
// and patterns into files on the server, and lets none lead out of that folder
// or into the server's own storage. It knows nothing of what the files hold.
package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/stillframe-dev/stillframe/internal/fault"
)

const (
	maxPathBytes = 4096
	maxLinks     = 40
)

var scheme = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]+)://|^(dbfs):/`)

// Root is the folder that clients see. It is safe for concurrent use.
type Root struct {
	dir     string
	given   string   // dir before its links were resolved
	private []string // the private folders that lie inside dir
	mention *regexp.Regexp
}

// NewRoot opens dir, which must exist. Private are the server's own folders:
// dir may lie inside one of them, and they may lie inside dir.
func NewRoot(dir string, private ...string) (*Root, error) {
	given, resolved, err := locate(dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(resolved); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("the files folder %s does not exist or is not a folder", dir)
	}
	r := &Root{dir: resolved, given: given}
	known := []string{resolved}
	for _, folder := range private {
		given, resolved, err := locate(folder)
		if err != nil {
			return nil, err
		}
		if resolved == r.dir {
			return nil, fmt.Errorf("the files folder %s is the server's own folder: choose another, or one inside it", dir)
		}
		if Within(resolved, r.dir) {
			r.private = append(r.private, resolved)
		}
		known = append(known, resolved, given)
	}
	slices.SortFunc(known, func(a, b string) int { return len(b) - len(a) })
	for i, folder := range known {
		known[i] = regexp.QuoteMeta(folder)
	}
	r.mention, err = regexp.Compile(`(^|[^\w./-])(` + strings.Join(known, "|") + `)([^\s"'` + "`" + `,)\]]*)`)
	return r, err
}

// locate returns a folder's absolute path, and the same with the links
// resolved in as much of it as exists.
func locate(dir string) (given, resolved string, err error) {
	if given, err = filepath.Abs(dir); err != nil {
		return "", "", err
	}
	resolved, err = filepath.EvalSymlinks(given)
	if errors.Is(err, fs.ErrNotExist) {
		_, resolved, err = locate(filepath.Dir(given))
		resolved = filepath.Join(resolved, filepath.Base(given))
	}
	return given, resolved, err
}

// Within reports whether file is dir or lies in it. Both are clean.
func Within(file, dir string) bool {
	rest, ok := strings.CutPrefix(file, strings.TrimSuffix(dir, "/"))
	return ok && (rest == "" || rest[0] == '/')
}

// Dir returns the folder's absolute path, with links resolved.
func (r *Root) Dir() string { return r.dir }

// isPrivate ignores case, as some file systems do.
func (r *Root) isPrivate(file string) bool {
	return slices.ContainsFunc(r.private, func(dir string) bool {
		return Within(strings.ToLower(file), strings.ToLower(dir))
	})
}

// HoldsPrivate reports whether a private folder lies in dir.
func (r *Root) HoldsPrivate(dir string) bool {
	return slices.ContainsFunc(r.private, func(private string) bool {
		return Within(strings.ToLower(private), strings.ToLower(dir))
	})
}

// Redact turns the server paths in an error's text into client paths, and
// removes those in private folders.
func (r *Root) Redact(text string) string {
	return r.mention.ReplaceAllStringFunc(text, func(mention string) string {
		parts := r.mention.FindStringSubmatch(mention)
		before, folder, file := parts[1], parts[2], parts[2]+parts[3]
		switch {
		case Within(file, r.dir) && !r.isPrivate(file):
			return before + "/" + strings.TrimPrefix(file[len(r.dir):], "/")
		case folder == r.dir && !r.isPrivate(file) && strings.Trim(parts[3], ".:") == "":
			return before + "/" + parts[3]
		}
		return before + "<server storage>"
	})
}

// Clean returns a client's path in its plain form, which begins with "/".
func Clean(name string) (string, error) {
	switch {
	case name == "":
		return "", fault.InvalidPlan.Errorf(`The path is empty. Name a file, a folder or a pattern, such as "/orders.parquet".`)
	case len(name) > maxPathBytes:
		return "", fault.LimitExceeded.Errorf("The path %s is longer than %d bytes.", fault.Name(name), maxPathBytes)
	case strings.ContainsRune(name, 0):
		return "", fault.InvalidPlan.Errorf("The path holds a NUL character.")
	}
	local := name
	if strings.HasPrefix(strings.ToLower(name), "file:/") {
		local = name[len("file:"):]
	} else if match := scheme.FindStringSubmatch(name); match != nil {
		return "", fault.InvalidPlan.Errorf("The server does not open %s addresses. Copy the data into its files folder, and give the path there.",
			fault.Name(match[1]+match[2]+":"))
	}
	relative := path.Clean(strings.TrimLeft(local, "/"))
	if Within(relative, "..") {
		return "", denied(name)
	}
	return path.Join("/", relative), nil
}

// Resolve returns the server's path for a client's, with links resolved. The
// file need not exist. Nothing is looked at outside the root or in a private
// folder, so the answer cannot tell what exists there.
func (r *Root) Resolve(name string) (string, error) {
	name, err := Clean(name)
	if err != nil {
		return "", err
	}
	return r.resolve(name)
}

func (r *Root) resolve(name string) (string, error) {
	at, rest, links := r.dir, strings.Split(name, "/"), 0
	for len(rest) > 0 {
		next := filepath.Join(at, rest[0])
		rest = rest[1:]
		if Within(r.dir, next) { // a link's target may pass through the root's parents
			at = next
			continue
		}
		if !Within(next, r.dir) || r.isPrivate(next) {
			return "", denied(name)
		}
		target, err := os.Readlink(next)
		if err != nil { // not a link
			at = next
			continue
		}
		if links++; links > maxLinks {
			return "", fault.PathNotFound.Errorf("The path %s is a loop of links.", fault.Name(name))
		}
		if Within(target, r.given) {
			at, target = r.dir, target[len(r.given):]
		} else if filepath.IsAbs(target) {
			at = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	if !Within(at, r.dir) {
		return "", denied(name)
	}
	return at, nil
}

func denied(name string) error {
	return fault.PermissionDenied.Errorf("The path %s leads out of the server's files folder. Use a path inside it.", fault.Name(name))
}
