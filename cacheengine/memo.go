package cacheengine

import "sync/atomic"

// maxMemoKey keeps the memos of all sessions small.
const maxMemoKey = 64 << 10

// memo remembers the last result of a pure function. A Flight SQL driver has each
// query bound three times in a row: to prepare it, to describe it and to fetch it.
type memo[Value any] struct {
	last atomic.Pointer[remembered[Value]]
}

type remembered[Value any] struct {
	key   string
	value Value
}

func (m *memo[Value]) of(key string, compute func() (Value, error)) (Value, error) {
	if last := m.last.Load(); last != nil && last.key == key {
		return last.value, nil
	}
	value, err := compute()
	if err == nil && len(key) <= maxMemoKey {
		m.last.Store(&remembered[Value]{key, value})
	}
	return value, err
}
