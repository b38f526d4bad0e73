package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	stillframe "github.com/stillframe-dev/stillframe/clients/go"
)

// stories are what a client picks from. One that is listed twice is picked twice as often.
var stories = []struct {
	name string
	tell func(*client)
}{
	{"define", (*client).defineSource},
	{"upload", (*client).upload},
	{"freeze random rows", (*client).freeze},
	{"derive", (*client).derive},
	{"derive", (*client).derive},
	{"cache", (*client).cache},
	{"cache", (*client).cache},
	{"unpersist", (*client).unpersist},
	{"read", func(c *client) { c.checkFrame(c.anyFrame()) }},
	{"abandon a reader", (*client).abandonReader},
	{"view", (*client).view},
	{"checkpoint", (*client).checkpoint},
	{"list", (*client).list},
	{"shared table", func(c *client) { c.changeTable(c.shared) }},
	{"shared table", func(c *client) { c.changeTable(c.contested) }},
	{"own table", func(c *client) { c.changeTable(c.own) }},
	{"temporary table", func(c *client) { c.changeTable(c.temp) }},
	{"folder", (*client).changeFolder},
	{"stream", (*client).stream},
	{"new session", func(c *client) { c.endSession(); c.openSession() }},
}

func (c *client) workUntil(end time.Time) {
	for time.Now().Before(end) {
		story := pick(c, stories...)
		c.story = story.name
		story.tell(c)
		c.count("stories: " + story.name)
	}
}

func (c *client) openSession() {
	c.classic = c.IntN(4) == 0
	options := stillframe.Options{CheckpointDir: fmt.Sprint("/checkpoints/", c.number), TimeZone: pick(c, "UTC", "Asia/Tokyo")}
	if c.classic {
		options.CacheMode = "classic"
	}
	c.session = get(c, func(ctx context.Context) (*stillframe.Session, error) { return c.native.OpenSession(ctx, options) })
	c.session.Detach()
	c.frames, c.temp = nil, &ledger{name: "scratch", temporary: true}
	c.insist(c.statement("CREATE TEMP TABLE IF NOT EXISTS scratch (id bigint, text varchar)"))
}

// endSession checks all that the session holds, and that the one before it has stayed ended.
func (c *client) endSession() {
	for _, f := range c.frames {
		c.checkFrame(f)
	}
	c.checkTable(c.temp)
	const expired = "SESSION_EXPIRED"
	c.insist(c.session.End, expired)
	for _, ended := range []*stillframe.Session{c.ended, c.session} {
		if ended != nil {
			class := c.insist(func(ctx context.Context) error { return ended.Do(ctx, "keepAlive", nil, nil) }, expired)
			c.require(class == expired, "a session that ended has come back")
		}
	}
	c.ended = c.session
}

func (c *client) list() {
	type table struct{ Name string }
	var listed struct{ Tables []table }
	c.insist(c.action("listTables", map[string]any{"schema": schema}, &listed))
	for _, name := range []string{"shared", "scratch", fmt.Sprint("own", c.number)} {
		c.require(slices.Contains(listed.Tables, table{name}), "the table %s is not among %v", name, listed.Tables)
	}
}

// checkAndClear checks all that the client was ever told is stored, and takes away its own.
func (c *client) checkAndClear() {
	c.story, c.gentle = "the last check", true
	for _, l := range []*ledger{c.shared, c.contested, c.own, c.source} {
		c.checkTable(l)
	}
	c.checkFolder()
	c.clearCheckpoints()
	c.endSession()
	c.removeOwnFiles()
}
