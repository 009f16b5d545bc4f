package app_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"reins/internal/agent"
	"reins/internal/app"
	. "reins/internal/archivetest"
	"reins/internal/config"
	"reins/tail"
)

func TestARunningReinsFollowsTheConfig(t *testing.T) {
	env, log := agent.Env{Home: t.TempDir(), Getenv: func(string) string { return "" }}, NewLog(0)
	Must(t, log.Append(env.Home, log.Prompt("work")))
	a, err := app.Open(t.Context(), app.Options{Env: env})
	Must(t, err)
	defer a.Close()
	_, err = a.Tailer.CatchUp(t.Context(), nil)
	Must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	reports := make(chan string, 100)
	running.Go(func() { a.Run(ctx, func(tail.Status) {}, func(err error) { reports <- err.Error() }) })
	change := func(text, reported string) {
		path := config.Path(env)
		Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		Must(t, os.WriteFile(path+".new", []byte(text), 0o600))
		Must(t, os.Rename(path+".new", path))
		Eventually(t, "it reports "+reported, func() bool {
			a.Store.Clock().Advance(2 * time.Second)
			return len(reports) > 0 && strings.Contains(<-reports, reported)
		})
	}
	inForce := func() {
		t.Helper()
		guard, err := a.Guards.Get(ctx, Key(log))
		if err != nil || guard.Rules.Dollars != 5 || !a.Prices.Priced("home-made") || !a.Store.Privacy.Excludes("/secret/plan") {
			t.Errorf("the budget is %v, the model priced %v, the folder excluded %v: %v",
				guard.Rules.Dollars, a.Prices.Priced("home-made"), a.Store.Privacy.Excludes("/secret/plan"), err)
		}
	}
	if a.Prices.Priced("home-made") {
		t.Fatal("the model has a price already")
	}
	change(`exclude = ["/secret"]
		guard.budget = 5
		models.home-made = { input = 1, output = 2 }
		tests.commands = ["verify"]`, "restart this reins for [tests]")
	inForce()
	change("guard.bugdet = 50", "carries on with the config as it was")
	inForce()
}
