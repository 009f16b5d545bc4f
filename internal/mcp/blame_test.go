package mcp

import "testing"

func TestBlameListsThisProjectsChangesPageByPage(t *testing.T) {
	l := newLab(t)
	shop, bank := l.log(0, "shop"), l.log(1, "bank")
	edit := map[string]string{"file_path": "pay/charge.go", "old_string": "a", "new_string": "b"}
	l.append(shop, shop.Prompt("use cents"), shop.Tool("Edit", edit, "done", false), shop.Prompt("round up"), shop.Tool("Edit", edit, "done", false),
		shop.Tool("Bash", map[string]string{"command": "git commit -am Cents"}, "[main 1a2b3c4] Cents", false))
	l.append(bank, bank.Prompt("another project"), bank.Tool("Edit", edit, "done", false))

	r, replies := l.all(toolBlame, object{"path": "charge.go", "limit": 1})
	var prompts []string
	for _, change := range r.Changes {
		prompts = append(prompts, change.Prompt)
	}
	same(t, "prompts", prompts, []string{"round up", "use cents"})
	equal(t, "replies", replies, 2)
	l.refuses(toolBlame, object{}, "the path is empty")
	l.wantHits(object{"query": "commit:1a2b file:charge.go kind:prompt"}, "round up", "use cents")
}
