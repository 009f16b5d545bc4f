package clock

import (
	"testing"
	"time"
)

func TestAdvancingEndsOnlyTheWaitsThatAreOver(t *testing.T) {
	var c Clock
	began, hour, day := c.Now(), c.After(time.Hour), c.After(24*time.Hour)

	c.Advance(2 * time.Hour)

	<-hour
	select {
	case <-day:
		t.Error("a day has passed in two hours")
	default:
	}
	if passed := c.Since(began); passed < 2*time.Hour || passed > 3*time.Hour {
		t.Errorf("%s has passed", passed)
	}
	c.Advance(22 * time.Hour)
	<-day
}
