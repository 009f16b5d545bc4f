package app

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"reins/internal/config"
	"reins/internal/poll"
)

const configEvery = 2 * time.Second

// followConfig takes up what limits an agent or keeps a project out, since every other command shows that
// as in force at once. Of any other change, and of a file that has gone bad, it tells report.
func (a *App) followConfig(ctx context.Context, report func(error)) {
	path, last, excluded := config.Path(a.Env), a.Config, a.Config.Exclude
	_ = poll.Loop{Clock: a.Store.Clock(), Report: report}.Run(ctx, func(time.Duration) (time.Duration, error) { // it ends only with ctx
		now, err := config.Load(path)
		if err != nil {
			return configEvery, fmt.Errorf("%w; this reins carries on with the config as it was", err)
		}
		if !reflect.DeepEqual(now, last) {
			a.Guards.Configure(now.Guard.Settings())
			a.Prices.Configure(now.Models)
			excluded = slices.Concat(excluded, now.Exclude)
			a.Store.Privacy.Exclude(excluded.Folders(a.Env.Home))
			if keys := needRestart(last, now); keys != "" {
				report(fmt.Errorf("%s has changed; restart this reins for %s", path, keys))
			}
			last = now
		}
		return configEvery, nil
	})
}

func needRestart(last, now config.Config) string {
	var keys []string
	for key, same := range map[string]bool{
		"a shorter `exclude`": !slices.ContainsFunc(last.Exclude, func(folder string) bool { return !slices.Contains(now.Exclude, folder) }),
		"`remote`":            slices.Equal(last.Remote, now.Remote),
		"[notify]":            reflect.DeepEqual(last.Notify, now.Notify),
		"[[commands]]":        reflect.DeepEqual(last.Commands, now.Commands),
		"[tests]":             reflect.DeepEqual(last.Tests, now.Tests),
		"[keys]":              reflect.DeepEqual(last.Keys, now.Keys),
	} {
		if !same {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return strings.Join(keys, " and ")
}
