package store

import (
	"cmp"
	"context"
	"iter"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"reins/internal/event"
	"reins/store/query"
)

const (
	// A scan's pages start small, since a common match is soon found, and grow, since a larger page
	// unpacks each chunk for more events.
	firstScanPage   = 128
	scanPageGrowth  = 4
	largestScanPage = 64 << 10
	// keptText is how many bytes of a page's matches are kept. The others are read again.
	keptText = 16 << 20
	// runSize is how much of a stream one goroutine reads at a time. Two runs may both unpack the chunk between them.
	runSize = 8 * blockSize
	// mostScanners bounds the memory on a machine with many cores.
	mostScanners = 16
)

// candidate is an event whose text decides whether it matches.
type candidate struct {
	id     int64
	record extent
	part   int
	// attached says that its text is in a side file.
	attached bool

	matches bool
	// text is set for a match, if there was room.
	text *string
}

// textScan is a search that has to read the text of its candidates.
type textScan struct {
	*database
	q       query.Query
	options SearchOptions
	plan    searchPlan
	readers []*textReader
	// streams says how each stream of the present page is decoded.
	streams map[int64]streamFormat
	room    atomic.Int64

	progress    sync.Mutex
	done, total int
}

type streamFormat struct {
	// format is nil for an agent that this reins does not know.
	format event.Format
	layout event.Layout
}

// eachScanned visits the matches newest first. It reads them a page at a time, on all cores and in
// the order in which they are stored.
func (s *database) eachScanned(ctx context.Context, q query.Query, plan searchPlan, options SearchOptions, visit func(Hit) error) error {
	scan := &textScan{database: s, q: q, options: options, plan: plan}
	for range min(runtime.GOMAXPROCS(0), mostScanners) {
		scan.readers = append(scan.readers, &textReader{database: s, matches: q.Matcher()})
	}
	before, found := int64(options.After), 0
	for size := firstScanPage; ; size = min(size*scanPageGrowth, largestScanPage) {
		if size == firstScanPage*scanPageGrowth {
			narrowed, err := scan.narrow(ctx)
			if err != nil {
				return err
			}
			if narrowed { // each page then begins with many look-ups
				size *= scanPageGrowth
			}
		}
		page, err := scan.readPage(ctx, before, size)
		if err != nil {
			return err
		}
		for hit, err := range scan.hitsOf(ctx, page) {
			if err == nil {
				err = visit(hit)
			}
			found++
			if err != nil || found == options.Limit {
				return err
			}
		}
		if len(page) < size {
			return nil
		}
		before = page[len(page)-1].id
		if before == 0 {
			return nil
		}
	}
}

// narrow leaves out the events that lack a word which the pattern needs. It reads every word of the
// index, so it waits until the first page has not been enough.
func (s *textScan) narrow(ctx context.Context) (narrowed bool, _ error) {
	sieve := query.NewSieve(s.q)
	if sieve == nil || redacts(ctx) { // the index does not have the words of a masked text
		return false, nil
	}
	if exact, err := s.indexIsExact(ctx); err != nil || !exact {
		return false, err
	}
	if err := s.sift(ctx, sieve); err != nil {
		return false, err
	}
	q := s.q
	q.Groups = sieve.Groups()
	var err error
	s.plan, err = s.planSearch(ctx, q, s.options)
	return len(q.Groups) > 0, err
}

// indexIsExact reports whether the index was made from the texts that this reins reads in the records.
func (s *database) indexIsExact(ctx context.Context) (bool, error) {
	versions, err := s.formatVersions()
	if err != nil {
		return false, err
	}
	return scanValue[bool](s.db.QueryRowContext(ctx, `SELECT NOT EXISTS (SELECT 1 FROM sessions INDEXED BY sessions_by_format
		WHERE format_version IS NOT ?1 ->> agent AND last_seq > 0)`, versions))
}

// readPage returns the next candidates, newest first, and has decided on each.
func (s *textScan) readPage(ctx context.Context, before int64, size int) ([]candidate, error) {
	if s.plan.noSession {
		return nil, nil
	}
	where := s.plan.before(before)
	page, err := collect(ctx, s.db, func(row scanner) (c candidate, err error) {
		err = row.Scan(&c.id, &c.record.stream, &c.record.start, &c.record.size, &c.part, &c.attached)
		return c, err
	}, `SELECT e.id, e.stream, e.start, e.size, e.part,
		e.attachment IS NOT NULL AND EXISTS (SELECT 1 FROM streams WHERE attachment = e.attachment)`+
		matchingEvents+where.String()+` ORDER BY w.rowid DESC LIMIT ?`, append(where.args, size)...)
	if err == nil {
		err = s.loadStreams(ctx, page)
	}
	if err == nil && s.options.Progress != nil && s.total == 0 && len(page) > firstScanPage {
		s.total, err = s.countCandidates(ctx, s.plan)
	}
	if err != nil {
		return nil, err
	}
	s.room.Store(keptText)
	group, ctx := errgroup.WithContext(ctx)
	runs := inStoredOrder(page)
	for _, reader := range s.readers {
		group.Go(func() error {
			for run := range runs {
				if err := s.decide(ctx, reader, run); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return page, group.Wait()
}

func (s *textScan) loadStreams(ctx context.Context, page []candidate) error {
	ids := make([]int64, len(page))
	for i, c := range page {
		ids[i] = c.record.stream
	}
	s.streams = map[int64]streamFormat{}
	return eachRow(ctx, s.db, func(row scanner) error {
		var id int64
		var agent event.Agent
		var layout event.Layout
		err := row.Scan(&id, &agent, &layout)
		s.streams[id] = streamFormat{s.formats[agent], layout}
		return err
	}, `SELECT t.id, s.agent, coalesce(t.description ->> 'layout', '') FROM json_each(?) j
		CROSS JOIN streams t ON t.id = j.value CROSS JOIN sessions s ON s.id = t.session`, idList(distinct(ids)))
}

// inStoredOrder queues runs of candidates whose records lie near each other in one stream.
func inStoredOrder(page []candidate) <-chan []*candidate {
	sorted := make([]*candidate, len(page))
	for i := range page {
		sorted[i] = &page[i]
	}
	slices.SortFunc(sorted, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(a.record.stream, b.record.stream), cmp.Compare(a.record.start, b.record.start))
	})
	runs := make(chan []*candidate, len(page))
	defer close(runs)
	for len(sorted) > 0 {
		first, count := sorted[0].record, 1
		for count < len(sorted) && sorted[count].record.stream == first.stream && sorted[count].record.start/runSize == first.start/runSize {
			count++
		}
		runs <- sorted[:count]
		sorted = sorted[count:]
	}
	return runs
}

func (s *textScan) decide(ctx context.Context, reader *textReader, run []*candidate) error {
	err := reader.eachText(ctx, run, s.streams[run[0].record.stream], func(c *candidate, text string) {
		c.matches = reader.matches(text)
		if c.matches && s.room.Add(-int64(len(text))) >= 0 {
			c.text = new(strings.Clone(text))
		}
	})
	s.progress.Lock()
	defer s.progress.Unlock()
	s.done += len(run)
	if s.total > 0 {
		s.options.Progress(s.done, max(s.done, s.total))
	}
	return err
}

// hitsOf yields a page's matches. One that has been forgotten or replaced meanwhile is left out.
func (s *textScan) hitsOf(ctx context.Context, page []candidate) iter.Seq2[Hit, error] {
	return func(yield func(Hit, error) bool) {
		var ids []int64
		texts := map[int64]*string{}
		for _, c := range page {
			if c.matches {
				ids, texts[c.id] = append(ids, c.id), c.text
			}
		}
		for some := range slices.Chunk(ids, firstScanPage) {
			events, err := s.eventsWithIDs(ctx, some)
			if err != nil {
				yield(Hit{}, err)
				return
			}
			for _, e := range events {
				text := texts[e.row.id]
				if text == nil {
					var body event.Body
					body, err = s.events().Body(ctx, e)
					text = &body.Text
				}
				if !yield(newHit(s.q, e, *text), err) {
					return
				}
			}
		}
	}
}

// eventsWithIDs returns those that exist, in the order of ids.
func (s *database) eventsWithIDs(ctx context.Context, ids []int64) ([]Event, error) {
	return collect(ctx, s.db, scanEvent, `SELECT `+listColumns+` FROM json_each(?) j CROSS JOIN events e ON e.id = j.value`+listJoins+
		`ORDER BY j.key`, idList(ids))
}
