package poll

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestALoopLooksWhenSignalledAndOtherwiseByTheClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		changes, urgent := make(chan struct{}, 1), make(chan struct{}, 1)
		began := time.Now()
		var looks, quiets []int
		err := Loop{Changes: changes, Urgent: urgent, Gap: 2 * time.Second}.Run(t.Context(), func(quiet time.Duration) (time.Duration, error) {
			looks, quiets = append(looks, int(time.Since(began).Seconds())), append(quiets, int(quiet.Seconds()))
			switch len(looks) {
			case 1:
				Signal(changes)
				Signal(changes)
			case 2:
				Signal(urgent)
			case 5:
				return 0, ErrDone
			}
			return 10 * time.Second, nil
		})
		if err != nil || !slices.Equal(looks, []int{0, 2, 2, 12, 22}) || !slices.Equal(quiets, []int{0, 0, 0, 10, 20}) {
			t.Errorf("looked at %v after %v of quiet, and ended with %v", looks, quiets, err)
		}
	})
}

func TestAnErrorEndsALoopUnlessItIsReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		broken := errors.New("broken")
		look := func(time.Duration) (time.Duration, error) { return time.Second, broken }
		if err := (Loop{}).Run(t.Context(), look); !errors.Is(err, broken) {
			t.Errorf("it ended with %v", err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
		defer cancel()
		reports := 0
		if err := (Loop{Report: func(error) { reports++ }}).Run(ctx, look); !errors.Is(err, context.DeadlineExceeded) || reports != 2 {
			t.Errorf("it ended with %v after %d reports, want one a minute", err, reports)
		}
	})
}
