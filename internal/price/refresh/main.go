// Command refresh updates the table of listed prices from the model table of an unpacked
// @earendil-works/pi-ai. `make prices` runs it.
//
//	refresh PACKAGE_FOLDER listed.csv
package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"reins/internal/price"
)

const dataFolder = "dist/providers/data/"

// providers are read in this order, and the first price for a model stands. The makers come first.
// The gateways add the closed models that the makers' lists lack; an open model has no one price.
var (
	makers   = []string{"anthropic", "openai", "google", "xai", "deepseek", "zai", "minimax", "moonshotai", "meta", "xiaomi", "mistral"}
	gateways = []string{"vercel-ai-gateway", "openrouter"}
	closed   = regexp.MustCompile(`^(anthropic/claude|openai/(gpt-[4-9]|o[34])|google/gemini|(xai|x-ai)/grok)`)
)

type rates struct{ Input, Output, CacheRead, CacheWrite float64 }

type model struct {
	ID, Type      string
	ContextWindow int64
	Cost          struct {
		rates
		Tiers []struct {
			rates
			InputTokensAbove int64
		}
	}
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: refresh PACKAGE_FOLDER listed.csv")
	}
	old, err := os.ReadFile(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	table, err := refresh(os.DirFS(os.Args[1]), string(old))
	if err == nil {
		err = os.WriteFile(os.Args[2], []byte(table), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// refresh keeps the models that the source has dropped, since old logs name them. A price that has
// changed stays for the days before the source was made.
func refresh(source fs.FS, old string) (string, error) {
	var about struct {
		Version     string
		GeneratedAt time.Time
	}
	listings, oldErr := price.ParseListings(old)
	current, err := readModels(source)
	err = errors.Join(err, oldErr, readJSON(source, "package.json", &about), readJSON(source, dataFolder+".manifest.json", &about))
	if err != nil {
		return "", err
	}
	day := about.GeneratedAt.UTC().Format(time.DateOnly)
	var rows []price.Listing
	for _, was := range listings {
		now, listed := current[was.Name]
		now.Window = was.Window
		switch {
		case !listed || was.Until != "":
			rows = append(rows, was)
		case now.String() != was.String():
			log.Printf("the price of %s has changed; move the date %s to the day on which it did", was.Name, day)
			was.Until = day
			rows = append(rows, was)
		}
	}
	rows = slices.AppendSeq(rows, maps.Values(current))
	slices.SortStableFunc(rows, func(a, b price.Listing) int { return cmp.Compare(a.Name, b.Name) })
	var table strings.Builder
	fmt.Fprintf(&table, "# Written by `make prices` from @earendil-works/pi-ai %s of %s. See NOTICE for its licence.\n%s\n", about.Version, day, price.Columns)
	for _, row := range rows {
		fmt.Fprintln(&table, row)
	}
	return table.String(), nil
}

func readModels(source fs.FS) (map[string]price.Listing, error) {
	listings := map[string]price.Listing{}
	for _, provider := range slices.Concat(makers, gateways) {
		var byAPI map[string]map[string]model
		if err := readJSON(source, dataFolder+provider+".json", &byAPI); err != nil {
			return nil, err
		}
		var models []model
		for _, some := range byAPI {
			models = slices.AppendSeq(models, maps.Values(some))
		}
		slices.SortFunc(models, func(a, b model) int { return cmp.Compare(a.ID, b.ID) })
		for _, m := range models {
			listing := m.listing()
			_, taken := listings[listing.Name]
			_, _, variant := price.CutVariant(listing.Name)
			if !taken && m.Type == "chat" && m.Cost.Input > 0 && (slices.Contains(makers, provider) || closed.MatchString(m.ID) && !variant) {
				listings[listing.Name] = listing
			}
		}
	}
	return listings, nil
}

func (m model) listing() price.Listing {
	listing := price.Listing{Name: price.Canonical(m.ID), Window: m.ContextWindow, Rates: price.Rates(m.Cost.rates)}
	if tiers := m.Cost.Tiers; len(tiers) > 0 {
		// Some gateways give the first size that costs more, such as 200,001.
		listing.LongAbove, listing.Long = tiers[0].InputTokensAbove/1000*1000, price.Rates(tiers[0].rates)
	}
	return listing
}

func readJSON[T any](source fs.FS, name string, into *T) error {
	text, err := fs.ReadFile(source, name)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, into); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
