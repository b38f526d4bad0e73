package duck

// Trim closes the idle connections, and gives the memory that DuckDB has freed back to the system.
func (db *DB) Trim() {
	db.mu.Lock()
	idle := db.idle
	db.idle = nil
	db.mu.Unlock()
	for _, conn := range idle {
		conn.disconnect()
	}
	trimHeaps()
}
