package price

import (
	_ "embed" // the tables
	"encoding/csv"
	"fmt"
	"strconv"
	"strings"
)

var (
	//go:embed listed.csv
	listedCSV string
	//go:embed corrections.csv
	correctionsCSV string
)

// Rates are dollars a million tokens. A cache rate of zero means that the input's rate applies.
type Rates struct{ Input, Output, CacheRead, CacheWrite float64 }

// Listing is a row of a table: what a model cost for some time.
type Listing struct {
	Name string
	// From is the first day and Until the day after the last, as 2006-01-02 in UTC. Either may be empty.
	From, Until string
	Window      int64
	Rates
	// Long applies to the whole of a call whose prompt has more than LongAbove tokens.
	LongAbove int64
	Long      Rates
}

// Columns is the first line of a table.
const Columns = "model,from,until,window,input,output,cache_read,cache_write,long_above,long_input,long_output,long_cache_read,long_cache_write"

// ParseListings reads a table. A row may leave out the columns at its end.
func ParseListings(table string) ([]Listing, error) {
	reader := csv.NewReader(strings.NewReader(table))
	reader.Comment, reader.FieldsPerRecord = '#', -1
	rows, err := reader.ReadAll()
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	listings := make([]Listing, 0, len(rows))
	for _, row := range rows[1:] {
		var n [10]float64
		if len(row) < 6 || len(row) > 3+len(n) {
			return nil, fmt.Errorf("%s has %d columns", row[0], len(row))
		}
		for i, field := range row[3:] {
			n[i], err = strconv.ParseFloat(field, 64)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", row[0], err)
			}
		}
		listings = append(listings, Listing{Name: row[0], From: row[1], Until: row[2], Window: int64(n[0]),
			Rates: Rates{n[1], n[2], n[3], n[4]}, LongAbove: int64(n[5]), Long: Rates{n[6], n[7], n[8], n[9]}})
	}
	return listings, nil
}

// String gives the listing's row.
func (l Listing) String() string {
	row := fmt.Sprintf("%s,%s,%s,%d,%s", l.Name, l.From, l.Until, l.Window, l.columns())
	if l.LongAbove > 0 {
		row += fmt.Sprintf(",%d,%s", l.LongAbove, l.Long.columns())
	}
	return row
}

func (r Rates) columns() string {
	return fmt.Sprintf("%.6g,%.6g,%.6g,%.6g", r.Input, r.Output, r.CacheRead, r.CacheWrite)
}

// catalogue holds each model's listings. Of those that cover a day, the first applies.
type catalogue map[string][]Listing

func loadCatalogue() catalogue {
	models := catalogue{}
	for _, table := range []string{correctionsCSV, listedCSV} {
		listings, err := ParseListings(table)
		if err != nil {
			panic(err) // the tables are part of the program, and a test reads them
		}
		for _, listing := range listings {
			models[listing.Name] = append(models[listing.Name], listing)
		}
	}
	return models
}

func (c catalogue) on(day, name string) (Listing, bool) {
	for _, listing := range c[name] {
		if listing.From <= day && (listing.Until == "" || day < listing.Until) {
			return listing, true
		}
	}
	return Listing{}, false
}
