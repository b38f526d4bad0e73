// Package server puts the parts together: it reads the configuration, opens the
// engine, and serves it on the network. It holds no caching rule.
package server
