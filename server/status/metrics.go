package status

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/stillframe-dev/stillframe/cacheengine"
)

// NewRegistry returns the metrics of an engine, of Go and of the process.
func NewRegistry(engine *cacheengine.Engine) *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		prometheus.CollectorFunc(func(metrics chan<- prometheus.Metric) { collect(engine.Totals(), metrics) }))
	return registry
}

func collect(t cacheengine.Totals, metrics chan<- prometheus.Metric) {
	const gauge, counter = prometheus.GaugeValue, prometheus.CounterValue
	add := func(name string, kind prometheus.ValueType, value int64, help string) {
		metrics <- prometheus.MustNewConstMetric(prometheus.NewDesc("stillframe_"+name, help, nil, nil), kind, float64(value))
	}
	add("sessions", gauge, int64(t.Sessions), "Open sessions.")
	add("running_queries", gauge, int64(t.Queries), "Reads, caches, writes, uploads and changes of tables that are running.")
	add("snapshots", gauge, int64(t.Snapshots), "Snapshots, uploads and checkpoints that a frame or a reader holds.")
	add("snapshot_bytes", gauge, t.SnapshotBytes, "Their size, without the checkpoints among clients' files.")
	add("tier_bytes", gauge, t.TierBytes, "Memory that the memory tier holds.")
	add("tier_limit_bytes", gauge, t.TierBudget, "Memory that the memory tier may hold.")
	add("tier_hits_total", counter, t.TierHits, "Whole reads of a snapshot that the memory tier served.")
	add("tier_misses_total", counter, t.TierMisses, "Whole reads of a snapshot that went to its file.")
	add("disk_free_bytes", gauge, t.FreeDisk, "Free space on the data folder's disk.")
}
