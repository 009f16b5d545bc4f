package qwen

import (
	"cmp"
	"slices"

	"reins/internal/agent/decode"
	"reins/internal/event"
)

// decoder adds to a record what only earlier ones tell.
type decoder struct {
	Calls decode.Calls `json:"calls,omitempty"`
	// Approved holds the ids of the calls that a person allowed, until their results come.
	Approved []string `json:"approved,omitempty"`
	// RewoundTo is the place that the next prompt follows, after a rewind.
	RewoundTo string `json:"rewound_to,omitempty"`
}

func (d *decoder) Decode(line string, out *event.Changes) {
	r := parse(line)
	r.Report(out)
	// A fork repeats its parent's records with their ids.
	identity := event.Identity{Key: cmp.Or(r.fields.Keep("uuid"), decode.Digest(line)), Shared: r.fields.Str("uuid") != "", Copied: r.fields.Raw("forkedFrom") != ""}
	follows := cmp.Or(r.fields.Keep("parentUuid"), "start")
	if r.fields.Str("subtype") == "rewind" {
		d.RewoundTo = follows
	}
	if r.approved != "" {
		const most = 64
		d.Approved = decode.AppendRecent(d.Approved, most, r.approved)
	}
	for _, e := range r.Parts {
		switch at := slices.Index(d.Approved, e.Call); {
		case e.Kind == event.KindToolResult && at >= 0:
			e.Tag, d.Approved = cmp.Or(e.Tag, event.TagApproved), slices.Delete(d.Approved, at, at+1)
		case e.Kind == event.KindPrompt && identity.Shared:
			e.Branch, d.RewoundTo = cmp.Or(d.RewoundTo, follows), ""
		}
		own := identity
		own.Key = decode.PartIdentity(identity.Key, e.Part).Key
		d.Calls.Pair(&e, own)
		e.Time = r.time
		out.Events = append(out.Events, e)
	}
	if r.usage.Tokens.Total() > 0 {
		r.usage.Identity, r.usage.Time = identity, r.time
		out.Calls = append(out.Calls, r.usage)
	}
}
