package main

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"reins/internal/price"
)

func TestARefreshKeepsWhatOldLogsNeed(t *testing.T) {
	source := fstest.MapFS{}
	write := func(name, text string) { source[name] = &fstest.MapFile{Data: []byte(text)} }
	for _, provider := range slices.Concat(makers, gateways) {
		write(dataFolder+provider+".json", "{}")
	}
	write("package.json", `{"version":"2.0.0"}`)
	write(dataFolder+".manifest.json", `{"generatedAt":"2027-02-03T04:05:06Z"}`)
	write(dataFolder+"openai.json", `{"api":{
		"a":{"id":"gpt-7.1","type":"chat","contextWindow":900,"cost":{"input":1,"output":4,"tiers":[{"inputTokensAbove":272000,"input":2,"output":6}]}},
		"b":{"id":"gpt-7.1","type":"classifier","cost":{"input":9}},
		"c":{"id":"o3","type":"chat","contextWindow":500,"cost":{"input":2,"output":8}}}}`)
	write(dataFolder+"openrouter.json", `{"api":{
		"a":{"id":"openai/gpt-7.1","type":"chat","cost":{"input":9}},
		"b":{"id":"openai/gpt-7.2:batch","type":"chat","cost":{"input":9}},
		"c":{"id":"openai/gpt-7.2","type":"chat","contextWindow":700,"cost":{"input":3,"output":5}}}}`)
	table := price.Columns + "\ngpt-4,,,100,30,60,0,0\ngpt-7-1,,,900,2,8,0,0\no3,,,200,2,8,0,0\n"
	const want = `gpt-4,,,100,30,60,0,0
gpt-7-1,,2027-02-03,900,2,8,0,0
gpt-7-1,,,900,1,4,0,0,272000,2,6,0,0
gpt-7-2,,,700,3,5,0,0
o3,,,500,2,8,0,0
`
	for range 2 {
		var err error
		table, err = refresh(source, table)
		if _, rows, _ := strings.Cut(table, price.Columns+"\n"); err != nil || rows != want {
			t.Fatalf("got %v and\n%s", err, table)
		}
	}
}
