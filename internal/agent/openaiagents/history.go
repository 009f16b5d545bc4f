package openaiagents

import (
	"cmp"
	"context"
	"slices"

	"github.com/tidwall/gjson"

	"reins/internal/agent/decode"
	"reins/internal/agent/sqlrows"
	"reins/internal/jsontext"
)

// rowList lists a session's rows. The SDK deletes rows and inserts them again under new ids, and
// only this tells such a row from something that is said twice. A session is the model's context,
// which bounds its length.
type rowList struct {
	LastID int64       `json:"last_id"`
	Rows   []listedRow `json:"rows"`
}

type listedRow struct {
	// Row is a digest of the row, and Content one of what it says.
	Row     string `json:"r"`
	Content string `json:"c"`
	// Original is the first row that said it, if this one is a copy.
	Original string `json:"o,omitempty"`
}

// key is what the row's events are known by.
func (k listedRow) key() string { return cmp.Or(k.Original, k.Row) }

// item is a row that was just read.
type item struct {
	listedRow
	row                sqlrows.Row
	prompt, compaction bool
}

func newItem(row sqlrows.Row) item {
	data := gjson.Parse(row.Text("message_data"))
	it := item{row: row, prompt: data.Get("role").Str == "user", compaction: data.Get("type").Str == "compaction"}
	it.Row, it.Content = row.Digest(), decode.Digest(row.Text("message_data"))
	if it.prompt {
		// A compaction hands prompts back in another shape.
		it.Content = decode.Digest(jsontext.Content(data.Get("content")))
	}
	return it
}

func (r *reader) readItems(ctx context.Context, table string) error {
	from := " FROM " + sqlrows.Quote(table) + " t WHERE t.session_id = ?2 AND t.id "
	query := "SELECT " + itemColumns + from + "> ?1 ORDER BY t.id"
	seen := r.Out.At.Tables[table]
	intact, err := r.intact(ctx, from, seen)
	if err != nil {
		return err
	}
	after := sqlrows.Start
	if intact {
		after = seen.LastID
	}
	var items []item
	err = r.DB.Pages(ctx, after, func(page []sqlrows.Row) error {
		for _, row := range page {
			items = append(items, newItem(row))
		}
		return nil
	}, query, r.ID)
	if err != nil || len(items) == 0 {
		return err // an empty session may be in the middle of a compaction, so the list stays
	}
	if intact {
		// A compaction between the two reads would pass its copies off as news.
		if still, err := r.intact(ctx, from, seen); err != nil {
			return err
		} else if !still {
			return r.readItems(ctx, table)
		}
	}
	seen.LastID = items[len(items)-1].row.Position()
	if !intact {
		seen.Rows, items = r.reconcile(seen.Rows, items)
	}
	for _, it := range items {
		seen.Rows = append(seen.Rows, it.listedRow)
		if it.Original == "" {
			r.Out.Add(it.row.With("key", it.Row).Embed("message_data"))
		}
	}
	r.Out.At.Tables[table] = seen
	return r.Out.Flush(ctx)
}

// intact reports whether every row of the list is still there.
func (r *reader) intact(ctx context.Context, from string, seen rowList) (bool, error) {
	if len(seen.Rows) == 0 {
		return false, nil
	}
	count, err := r.DB.One(ctx, "SELECT count(*)"+from+"<= ?1", seen.LastID, r.ID)
	if err != nil || count.Position() != int64(len(seen.Rows)) {
		return false, err
	}
	last, err := r.DB.One(ctx, "SELECT "+itemColumns+from+"= ?1", seen.LastID, r.ID)
	return last.Digest() == seen.Rows[len(seen.Rows)-1].Row, err
}

// reconcile compares all of a session's rows with the list, and archives a note of what was
// deleted. It returns the entries that still stand, and the rows that are not among them.
func (r *reader) reconcile(before []listedRow, now []item) (standing []listedRow, fresh []item) {
	gone := make(map[string]bool, len(before))
	for _, k := range before {
		gone[k.Row] = true
	}
	for _, it := range now {
		if !gone[it.Row] {
			fresh = append(fresh, it)
		}
		delete(gone, it.Row)
	}
	for _, k := range before {
		if !gone[k.Row] {
			standing = append(standing, k)
		} else if len(standing) > 0 {
			r.Out.Add(sqlrows.Row{}.With("popped", k.key()))
		}
	}
	if len(standing) > 0 || len(before) == 0 {
		return standing, fresh
	}
	copies := markCopies(before, fresh)
	if copies < len(before) && !slices.ContainsFunc(fresh, func(it item) bool { return it.compaction }) {
		note := sqlrows.Row{}.With("cleared", int64(len(before)-copies)).With("key", "before-"+fresh[0].Row).
			With("created_at", fresh[0].row.Text("created_at"))
		if i := slices.IndexFunc(fresh, func(it item) bool { return it.Original != "" }); i >= 0 {
			note = note.With("keep_from", fresh[i].Original)
		}
		r.Out.Add(note)
	}
	return nil, fresh
}

// markCopies finds the rows that were put back after a session was cleared, and counts them. A
// person may well repeat a prompt, so one counts only before another copy or a compaction.
func markCopies(before []listedRow, fresh []item) (copies int) {
	keys := map[string][]string{}
	for _, k := range before {
		keys[k.Content] = append(keys[k.Content], k.key())
	}
	end := 0
	for i := range fresh {
		it := &fresh[i]
		if earlier := keys[it.Content]; len(earlier) > 0 {
			it.Original, keys[it.Content] = earlier[0], earlier[1:]
		}
		if it.compaction || it.Original != "" && !it.prompt {
			end = i + 1
		}
		if it.compaction && it.Original == "" {
			break // what follows it is new
		}
	}
	for i := range fresh {
		// Prompts that were saved together with the copies before them are copies too.
		if i >= end && (end == 0 || fresh[i].row.Text("created_at") != fresh[end-1].row.Text("created_at")) {
			fresh[i].Original = ""
		}
		if fresh[i].Original != "" {
			copies++
		}
	}
	return copies
}
