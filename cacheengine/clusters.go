package cacheengine

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/stillframe-dev/stillframe/internal/expr"
	"github.com/stillframe-dev/stillframe/internal/fault"
	"github.com/stillframe-dev/stillframe/internal/spark"
	"github.com/stillframe-dev/stillframe/lineage"
)

// The grant "cluster:NAME" lets a user read a cluster's tables and formats.
// As a write grant it also lets them send the cluster SQL of their own.
const clusterGrant = "cluster"

func (e *Engine) dialClusters() error {
	e.clusters = map[string]*spark.Cluster{}
	for name, config := range e.config.Clusters {
		cluster, err := spark.Dial(strings.ToLower(name), config)
		if err != nil {
			return err
		}
		e.clusters[cluster.Name], e.closers = cluster, append(e.closers, cluster.Close)
	}
	return nil
}

// clusterReading returns the cluster that reads a format, the default one first, or "".
func (e *Engine) clusterReading(format string) (found string) {
	for _, name := range slices.Sorted(maps.Keys(e.clusters)) {
		if cluster := e.clusters[name]; cluster.Reads(format) && (found == "" || cluster.Default) {
			found = name
		}
	}
	return found
}

// cluster returns this session's own session on a cluster, ready for an action.
func (s *Session) cluster(ctx context.Context, name string, ownSQL bool) (*spark.Session, error) {
	cluster := s.engine.clusters[strings.ToLower(name)]
	if cluster == nil || !s.access().MayUse(clusterGrant, name, ownSQL) {
		err := fault.PermissionDenied.Errorf("There is no cluster %s that you may use in this way. Ask the operator.", fault.Name(name))
		s.audit("read", err, "target", clusterGrant+":"+name)
		return nil, err
	}
	var remote *spark.Session
	if err := s.locked(func() error {
		key := cluster.Name + " " + s.options.TimeZone
		if remote = s.remotes[key]; remote == nil {
			remote = cluster.Session(s.principal.User, s.options.TimeZone)
			s.remotes[key] = remote
			s.engine.work.Go(func() { <-s.life.Done(); remote.Release() })
		}
		return nil
	}); err != nil {
		return nil, err
	}
	return remote, remote.Configure(ctx)
}

// remoteTable returns what names a source in the cluster's SQL. It has the cluster
// look the source up anew, so that each action reads it as it is then.
func remoteTable(ctx context.Context, remote *spark.Session, source *lineage.Remote) (table string, err error) {
	var refresh string
	switch {
	case source.Query != "":
		return "(" + strings.TrimRight(source.Query, "; \t\r\n") + "\n)", nil
	case source.Table != nil:
		parts := make([]string, len(source.Table))
		for i, part := range source.Table {
			parts[i] = expr.QuoteName(part)
		}
		table = strings.Join(parts, ".")
		refresh = "REFRESH TABLE " + table
	default:
		table = "stillframe_" + lineage.Digest(source)
		if refresh, err = remote.CreateView(table, source.Format, source.Options); err != nil {
			return "", err
		}
	}
	_, err = remote.Exec(ctx, refresh)
	return table, err
}

// remoteFrame binds a source on a cluster.
func (b binder) remoteFrame(op string, source lineage.Remote) (*lineage.Frame, error) {
	source.Cluster = strings.ToLower(source.Cluster)
	// Spark takes a table's name for a path when its schema is a format, as in csv.`/etc/x`.
	if slices.ContainsFunc(source.Table, func(part string) bool { return strings.ContainsAny(part, "./:") }) {
		return nil, tableNotFound(source.String())
	}
	remote, err := b.session.cluster(b.ctx, source.Cluster, source.Query != "")
	if err != nil {
		return nil, err
	}
	table, err := remoteTable(b.ctx, remote, &source)
	if err != nil {
		return nil, err
	}
	columns, err := remote.Describe(b.ctx, table)
	if err != nil {
		return nil, err
	}
	frame := lineage.NewFrame(op, &source, columns)
	// It has no version, so a classic copy of it is never shared.
	frame.Cluster, frame.Volatile, frame.Detail = source.Cluster, true, source.String()
	return frame, nil
}
