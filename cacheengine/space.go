package cacheengine

import (
	"context"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/stillframe-dev/stillframe/internal/fault"
	"github.com/stillframe-dev/stillframe/kv"
)

// checkSpace refuses to store more while the disk is nearly full, so that there
// is room to record the calls that give space back.
func (s *snapshots) checkSpace() error { return checkFree(s.dir, "disk", max(s.minFree, kv.Workspace)) }

// checkRoom is checkSpace for a write that also takes temporary files.
func (s *snapshots) checkRoom() error {
	if err := s.checkSpace(); err != nil || s.vault == nil {
		return err
	}
	return checkFree(s.drafts, "temporary storage", s.minFree)
}

func checkFree(dir, what string, least int64) error {
	free, err := kv.Free(dir)
	if err != nil {
		return err
	}
	if free < least {
		return fault.LimitExceeded.Errorf("The server's %s has less than %s free, so it stores nothing new. "+
			"Unpersist frames that you no longer need, or ask the operator for space.", what, humanize.IBytes(uint64(least)))
	}
	return nil
}

// whileSpaceLasts runs write, and cancels it if the disk gets nearly full.
func (s *snapshots) whileSpaceLasts(ctx context.Context, write func(context.Context) error) error {
	return while(ctx, s.checkRoom, write)
}

// while runs write, and cancels it once check fails.
func while(ctx context.Context, check func() error, write func(context.Context) error) error {
	if err := check(); err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer every(50*time.Millisecond, func() {
		if err := check(); err != nil {
			cancel(err)
		}
	})()
	return write(ctx)
}
