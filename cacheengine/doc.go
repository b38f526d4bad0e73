// Package cacheengine owns sessions and the verbs that act in them: define, read,
// upload, cache, unpersist, write, and SQL's statements. It applies the policy to
// each. It writes, verifies and reclaims snapshot files, and keeps the memory tier.
// It knows nothing of how calls arrive.
//
// A call enters a Session (sessions.go). A binder makes frames of its plan (bind.go),
// and a run pins what a frame reads and compiles it (run.go). The rows go to the
// client (read.go), to a table or a path (write.go), or to a snapshot (job.go).
//
// Two orders of writes make it safe against a crash at any moment. A file is
// durable before a record points to it, and a record goes before its file does.
// So a file with no record is always rubbish, and is swept at the next start.
package cacheengine
