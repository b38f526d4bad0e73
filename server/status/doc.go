// Package status is all that the HTTP address serves: the status page, the
// metrics and the health check. It only looks: no request changes the engine,
// starts a session or keeps one alive.
package status
