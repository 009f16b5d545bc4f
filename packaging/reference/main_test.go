package main

import (
	"os"
	"path/filepath"
	"testing"

	"reins/internal/config"
)

const docs = "../../docs/reference"

func TestTheReferenceIsCurrent(t *testing.T) {
	for name, lists := range pages() {
		want, err := refreshed(filepath.Join(docs, name), lists)
		if err != nil {
			t.Fatal(err)
		}
		if page, _ := os.ReadFile(filepath.Join(docs, name)); string(page) != want {
			t.Errorf("docs/reference/%s is stale; run: make docs", name)
		}
	}
}

func TestEveryGuideExists(t *testing.T) {
	for page := range guides() {
		if _, err := os.Stat(filepath.Join(docs, page)); err != nil {
			t.Errorf("%v; correct the function guides", err)
		}
	}
}

func TestEveryConfigKeyHasHelp(t *testing.T) {
	for _, top := range append(config.Tables(config.Describe()), config.Key{Keys: config.Describe()}) {
		for _, key := range top.Keys {
			if key.Help == "" {
				t.Errorf("%s %s: its field needs a help tag", top.Header, key.Name)
			}
		}
	}
}
