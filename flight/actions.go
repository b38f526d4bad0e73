package flight

import (
	"encoding/json"

	"github.com/stillframe-dev/stillframe/cacheengine"
	"github.com/stillframe-dev/stillframe/internal/fault"
	"github.com/stillframe-dev/stillframe/lineage"
)

var actions = []action{
	newAction("openSession", "Start a session. {options?} -> {session, expiresAt, idleSeconds}", openSession),
	newAction("keepAlive", "Keep the session from going idle. {} -> {}", keepAlive),
	newAction("endSession", "End the session, and free all that it holds. {} -> {}", endSession),
	newAction("define", "Make a new frame. {plan} -> {frame, columns}", define),
	newAction("release", "Say that the client no longer holds these frames. {frames} -> {}", release),
	newAction("cache", "Compute a frame and freeze it as a snapshot. {frame | plan, storageLevel?} -> {frame, storageLevel, rows, bytes}", cache),
	newAction("persist", "The same as cache. {frame | plan, storageLevel?} -> {frame, storageLevel, rows, bytes}", cache),
	newAction("unpersist", "Destroy a cached frame. {frame, blocking?} -> {frame, storageLevel}", unpersist),
	newAction("storageLevel", "Tell whether a frame is cached. {frame} -> {storageLevel}", storageLevel),
	newAction("lineage", "List a frame and its ancestors. {frame} -> {frames}", listLineage),
	newAction("explain", "Tell what reading a frame would read. {frame} -> {snapshots, sources, text}", explain),
}

type frameBody struct {
	common
	Frame string `json:"frame"`
}

func openSession(r request, body struct {
	common
	Options cacheengine.Options `json:"options"`
},
) (any, error) {
	return r.engine.OpenSession(body.Options)
}

func keepAlive(request, common) (any, error) { return object{}, nil }

func endSession(r request, _ common) (any, error) { return object{}, r.session.End() }

func define(r request, body struct {
	common
	Plan json.RawMessage `json:"plan"`
},
) (any, error) {
	if body.Plan == nil {
		return nil, fault.InvalidPlan.Errorf("The body of define needs a plan.")
	}
	plan, err := lineage.ParsePlan(body.Plan)
	if err != nil {
		return nil, err
	}
	frame, err := r.session.Define(r.ctx, plan)
	if err != nil {
		return nil, err
	}
	return defined(frame), nil
}

// defined describes a new frame to its client.
func defined(frame *lineage.Frame) object {
	type column struct {
		Name string `json:"name"`
		Type string `json:"type"`
	}
	columns := make([]column, len(frame.Columns))
	for i, c := range frame.Columns {
		columns[i] = column{c.Name, c.Type.String()}
	}
	return object{"frame": frame.ID, "columns": columns}
}

func release(r request, body struct {
	common
	Frames []string `json:"frames"`
},
) (any, error) {
	return object{}, r.session.Release(body.Frames)
}

func cache(r request, body struct {
	frameBody
	Plan         json.RawMessage `json:"plan"`
	StorageLevel string          `json:"storageLevel"`
},
) (any, error) {
	if (body.Frame == "") == (body.Plan == nil) {
		return nil, fault.InvalidPlan.Errorf("To cache, give either a frame or a plan.")
	}
	if body.Plan == nil {
		return r.session.Cache(r.ctx, body.Frame, body.StorageLevel, r.progress(body.common))
	}
	plan, err := lineage.ParsePlan(body.Plan)
	if err != nil {
		return nil, err
	}
	return r.session.CachePlan(r.ctx, plan, body.StorageLevel, r.progress(body.common))
}

func unpersist(r request, body struct {
	frameBody
	Blocking bool `json:"blocking"`
},
) (any, error) {
	level, err := r.session.Unpersist(body.Frame)
	return object{"frame": body.Frame, "storageLevel": level}, err
}

func storageLevel(r request, body frameBody) (any, error) {
	level, err := r.session.StorageLevel(body.Frame)
	return object{"storageLevel": level}, err
}

func listLineage(r request, body frameBody) (any, error) {
	frames, err := r.session.Lineage(body.Frame)
	return object{"frames": frames}, err
}

func explain(r request, body frameBody) (any, error) { return r.session.Explain(r.ctx, body.Frame) }
