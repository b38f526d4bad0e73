// Package flight is the server's gRPC edge. It decodes Arrow Flight calls, finds
// their session in the headers, hands them to the engine, and maps errors to
// status codes. It holds no caching rule.
package flight
