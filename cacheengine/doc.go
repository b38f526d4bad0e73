// Package cacheengine owns sessions and the verbs that act in them: define,
// read, upload, cache and unpersist. It writes, verifies and reclaims snapshot
// files, and keeps the memory tier. It knows nothing of how calls arrive.
//
// Two orders of writes make it safe against a crash at any moment. A file is
// durable before a record points to it, and a record goes before its file does.
// So a file with no record is always rubbish, and is swept at the next start.
package cacheengine
