package outside

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestAGlanceWaitsOnceForAPeerThatHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var delay atomic.Int64
		read := func(ctx context.Context, peer string) (waited time.Duration, err error) {
			began := time.Now()
			_, err = Read(ctx, Call{Peer: peer, Limit: 10 * time.Second}, func(ctx context.Context) (bool, error) {
				select {
				case <-time.After(time.Duration(delay.Load())):
					return true, nil
				case <-ctx.Done():
					return false, ctx.Err()
				}
			})
			return time.Since(began), err
		}
		expect := func(what string, ctx context.Context, peer string, want time.Duration, wantErr error) {
			t.Helper()
			if waited, err := read(ctx, peer); waited != want || !errors.Is(err, wantErr) {
				t.Errorf("%s: waited %v for %v, want %v for %v", what, waited, err, want, wantErr)
			}
		}
		t.Cleanup(peers.Clear)
		glance := Glancing(t.Context())

		delay.Store(int64(time.Hour))
		expect("the first glance", glance, "hung", glanceLimit, ErrSilent)
		expect("the second", glance, "hung", 0, ErrSilent)
		expect("an action", t.Context(), "hung", 10*time.Second, ErrSilent)
		delay.Store(int64(time.Second))
		expect("another peer", glance, "well", time.Second, nil)

		delay.Store(int64(4 * time.Second))
		time.Sleep(retryAfter)
		expect("the glance that tries again", glance, "hung", 0, ErrSilent)
		time.Sleep(5 * time.Second)
		expect("a glance at a slow peer", glance, "hung", 4*time.Second, nil)
	})
}
