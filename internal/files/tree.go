// Package files owns the paths that clients see: "/", which with logins is each
// user's own folder, and the mounts under /mnt. It turns their paths and patterns
// into files on the server, and lets none lead out of the folder that it starts
// in or into the server's own storage. It knows nothing of what the files hold.
package files

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/stillframe-dev/stillframe/internal/fault"
)

// mountsAt is the client path of the folder that holds the mounts.
const mountsAt = "/mnt"

// maxHomeBytes leaves room for a hash in a file name's 255 bytes.
const maxHomeBytes = 180

var mountName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,62}$`)

// Layout says where clients' files are.
type Layout struct {
	// Files is the folder for "/", and Mounts are shared folders by name. All must exist.
	Files  string
	Mounts map[string]string
	// Private are the server's own folders and files. Files may lie inside one of
	// them, and they may lie inside Files or a mount.
	Private []string
}

// Tree is all the folders of a server. Where one lies inside another, the outer
// one has a hole there. It is safe for concurrent use.
type Tree struct {
	files    *Folder
	mounts   map[string]*Folder
	separate bool // files holds a folder for each user
	mention  *regexp.Regexp
}

// NewTree opens the folders of a layout.
func NewTree(layout Layout) (*Tree, error) {
	files, err := newFolder("/", layout.Files)
	if err != nil {
		return nil, err
	}
	t := &Tree{files: files, mounts: map[string]*Folder{}}
	for _, name := range slices.Sorted(maps.Keys(layout.Mounts)) {
		if !mountName.MatchString(name) {
			return nil, fmt.Errorf("%q cannot name a mount: use up to 63 lower-case letters, digits, _ and -", name)
		}
		if t.mounts[name], err = newFolder(path.Join(mountsAt, name), layout.Mounts[name]); err != nil {
			return nil, err
		}
	}
	folders, known := t.folders(), t.Dirs()
	for _, private := range layout.Private {
		given, resolved, err := locate(private)
		if err != nil {
			return nil, err
		}
		for _, f := range folders {
			if inFiles := withinFold(f.dir, files.dir) && withinFold(files.dir, resolved); strings.EqualFold(f.dir, resolved) || withinFold(f.dir, resolved) && !inFiles {
				return nil, fmt.Errorf("%s is the server's own storage: choose another folder", f)
			}
			f.hide(resolved)
		}
		known = append(known, resolved, given)
	}
	for i, f := range folders {
		for _, other := range folders[:i] {
			if strings.EqualFold(f.dir, other.dir) {
				return nil, fmt.Errorf("%s is also %s: give each a folder of its own", f, other)
			}
			f.hide(other.dir)
			other.hide(f.dir)
		}
	}
	if len(t.mounts) > 0 {
		files.hide(filepath.Join(files.dir, mountsAt))
	}
	slices.SortFunc(known, func(a, b string) int { return len(b) - len(a) })
	for i, folder := range known {
		known[i] = regexp.QuoteMeta(folder)
	}
	t.mention, err = regexp.Compile(`(^|[^\w./-])(` + strings.Join(known, "|") + `)([^\s"'` + "`" + `,)\]]*)`)
	return t, err
}

// SeparateUsers makes "/" a folder of each user's own. It is called before the first Root.
func (t *Tree) SeparateUsers() error {
	t.separate = true
	for _, mount := range t.folders()[1:] {
		if withinFold(mount.dir, t.files.dir) {
			return fmt.Errorf("%s lies in %s, which with logins holds the users' own folders: move it out", mount, t.files)
		}
	}
	return nil
}

// folders returns the files folder, and then the mounts.
func (t *Tree) folders() []*Folder {
	return slices.AppendSeq([]*Folder{t.files}, maps.Values(t.mounts))
}

// Dirs returns the absolute paths of the folders, with links resolved.
func (t *Tree) Dirs() (dirs []string) {
	for _, f := range t.folders() {
		dirs = append(dirs, f.dir)
	}
	return dirs
}

// Mount returns the name of the mount that a clean path lies in, and false if it
// is one of the user's own. The mount need not exist.
func (t *Tree) Mount(name string) (string, bool) {
	if !Within(name, mountsAt) || !t.separate && len(t.mounts) == 0 {
		return "", false
	}
	mount, _, _ := strings.Cut(strings.TrimPrefix(name[len(mountsAt):], "/"), "/")
	return mount, true
}

// home returns the folder that a user sees as "/", and makes it at first use.
func (t *Tree) home(user string) (*Folder, error) {
	if !t.separate {
		return t.files, nil
	}
	name := homeName(user)
	home := &Folder{at: "/", dir: filepath.Join(t.files.dir, name), given: filepath.Join(t.files.given, name)}
	// A link in its place could be to another user's folder.
	info, err := os.Lstat(home.dir)
	if t.files.isPrivate(home.dir) || err == nil && !info.IsDir() {
		return nil, fault.PermissionDenied.Errorf("User %s has no folder of their own, because its name is taken. Ask the operator, or use a mount.", fault.Name(user))
	}
	if err != nil {
		if err := MakeDirs(home.dir); err != nil {
			return nil, WriteFailed("/", err)
		}
	}
	for _, private := range t.files.private {
		home.hide(private)
	}
	home.hide(filepath.Join(home.dir, mountsAt))
	return home, nil
}

// homeName spells a user's name as a folder's. It uses lower-case ASCII alone, so
// that names stay apart on a disk that ignores case or normalises Unicode.
func homeName(user string) string {
	var name []byte
	for i, c := range []byte(user) {
		if 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || i > 0 && strings.IndexByte("._-@", c) >= 0 {
			name = append(name, c)
		} else {
			name = fmt.Appendf(name, "%%%02x", c)
		}
	}
	if len(name) == 0 || len(name) > maxHomeBytes {
		return fmt.Sprintf("%.*s+%x", maxHomeBytes, name, sha256.Sum256([]byte(user)))
	}
	return string(name)
}

// Redact turns the server paths in an error's text into client paths, and
// removes those in private folders.
func (t *Tree) Redact(text string) string {
	return t.mention.ReplaceAllStringFunc(text, func(mention string) string {
		parts := t.mention.FindStringSubmatch(mention)
		before, dir, rest := parts[1], parts[2], parts[3]
		for _, f := range t.folders() {
			switch {
			case f.dir != dir || f.isPrivate(dir+rest):
			case strings.Trim(rest, ".:") == "":
				return before + f.at + rest
			case rest[0] == '/':
				if rest = rest[1:]; f == t.files && t.separate {
					_, rest, _ = strings.Cut(rest, "/")
				}
				return before + strings.TrimSuffix(f.at, "/") + "/" + rest
			}
		}
		return before + "<server storage>"
	})
}
