// Package spending says where the money went: summed by day, model or project, and what of it was wasted.
package spending

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"reins/internal/event"
	"reins/store"
)

// Key is what usage can be summed by.
type Key string

// The keys.
const (
	Day     Key = "day"
	Month   Key = "month"
	Session Key = "session"
	Model   Key = "model"
	Project Key = "project"
	Repo    Key = "repo"
	Agent   Key = "agent"
	Host    Key = "host"
)

// Keys lists every key.
func Keys() []Key { return []Key{Day, Month, Session, Model, Project, Repo, Agent, Host} }

func (k Key) of(slice store.UsageSlice) string {
	switch k {
	case Day, Month:
		return store.Period(k).Key(slice.Start.Local())
	case Session:
		return slice.Session.ID
	case Model:
		return slice.Model.Name
	case Project:
		return slice.Cwd
	case Repo:
		return cmp.Or(slice.Repository, slice.Cwd)
	case Agent:
		return string(slice.Session.Agent)
	case Host:
		return string(slice.Host)
	}
	return ""
}

// Group is the usage that has these values, one for each key.
type Group struct {
	Values []string
	Usage  event.Usage
	// Wasted is set only in the groups of a Waste.
	Wasted Wasted
}

type groups struct {
	by  []Key
	all map[string]*Group
}

func (g groups) of(slice store.UsageSlice) *Group {
	values := make([]string, len(g.by))
	for i, key := range g.by {
		values[i] = key.of(slice)
	}
	name := strings.Join(values, "\x00")
	if g.all[name] == nil {
		g.all[name] = &Group{Values: values}
	}
	return g.all[name]
}

// Sum returns the groups in the order of their values, and the total.
func Sum(spent []store.UsageSlice, by ...Key) (_ []Group, total Group) {
	return Waste{spent: spent}.Sum(by...)
}

// Sum is the function Sum, with what was wasted in each group.
func (w Waste) Sum(by ...Key) (sorted []Group, total Group) {
	g := groups{by, map[string]*Group{}}
	for _, slice := range w.spent {
		g.of(slice).Usage.AddModel(slice.Model, slice.Spend)
		total.Usage.AddModel(slice.Model, slice.Spend)
	}
	for _, c := range w.charges {
		g.of(c.UsageSlice).Wasted.add(c.kind, c.usd)
		total.Wasted.add(c.kind, c.usd)
	}
	for _, name := range slices.Sorted(maps.Keys(g.all)) {
		sorted = append(sorted, *g.all[name])
	}
	return sorted, total
}
