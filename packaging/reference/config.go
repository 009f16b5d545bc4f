package main

import (
	"cmp"

	"reins/internal/config"
)

// configLists has the top-level keys under "keys and tables", and each table's own under its header.
func configLists() map[string]string {
	var top [][]string
	for _, key := range config.Describe() {
		top = append(top, []string{code(cmp.Or(key.Header, key.Name)), key.Takes, prose(key.Help)})
	}
	lists := map[string]string{"keys and tables": table([]string{"Key", "Takes", "Meaning"}, top)}
	for _, t := range config.Tables(config.Describe()) {
		var rows [][]string
		for _, key := range t.Keys {
			rows = append(rows, []string{code(cmp.Or(key.Header, key.Name)), key.Takes, prose(key.Default), prose(key.Help)})
		}
		if len(rows) > 0 {
			lists[t.Header] = table([]string{"Key", "Takes", "Default", "Meaning"}, rows)
		}
	}
	return lists
}
