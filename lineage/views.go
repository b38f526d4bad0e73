package lineage

import (
	"maps"
	"slices"
	"strings"

	"github.com/stillframe-dev/stillframe/kv"
)

// views is keyed by session id and the name in lower case.
var views = kv.Table[View]("view")

// View names a frame in one session, and holds it.
type View struct {
	Name  string `json:"name"`
	Frame string `json:"frame"`
	// Table is set for a temporary table, whose snapshot goes when its name does.
	Table bool `json:"table,omitempty"`
}

// View finds a view by its name, in any letter case.
func (g *Graph) View(name string) (View, bool) {
	view, ok := g.views[strings.ToLower(name)]
	return view, ok
}

// Views returns all views, in the order of their names.
func (g *Graph) Views() []View {
	return slices.SortedFunc(maps.Values(g.views), func(a, b View) int { return strings.Compare(a.Name, b.Name) })
}

// SetView makes or replaces a view. Its frame is in the graph.
func (g *Graph) SetView(view View) error {
	key := strings.ToLower(view.Name)
	if err := g.Store.Commit(views.Put(g.key(key), view)); err != nil {
		return err
	}
	old, replaced := g.views[key]
	g.views[key] = view
	g.Hold(g.frames[view.Frame])
	if replaced {
		return g.Drop(g.frames[old.Frame])
	}
	return nil
}

// DropView removes a view. It changes no frame, and frees no snapshot of a cached one.
func (g *Graph) DropView(view View) error {
	key := strings.ToLower(view.Name)
	if err := g.Store.Commit(views.Delete(g.key(key))); err != nil {
		return err
	}
	delete(g.views, key)
	return g.Drop(g.frames[view.Frame])
}
