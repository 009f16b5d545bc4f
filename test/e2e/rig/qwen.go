package rig

import (
	"testing"

	"reins/internal/agent/all"
)

// QwenCode is the version of Qwen Code that the scenarios run.
var QwenCode = Package{Name: "@qwen-code/qwen-code", Version: all.Checked["qwen"].Version, Node: node22}

// NewQwen makes a lab for Qwen Code, which first asks whether the folder is trusted. Its suggestions
// and its memory are off, since their calls to the model would use up the scripted replies.
func NewQwen(t *testing.T) *Other {
	o := newOther(t, QwenCode, "qwen", ".bin/qwen")
	o.Env = append(o.Env, "OPENAI_BASE_URL="+o.Model.URL+"/v1", "OPENAI_API_KEY=made-up", "OPENAI_MODEL=mock-1",
		"NODE_COMPILE_CACHE="+o.Home+"/tmp/compiled") // each start loads the program twice
	o.Write(o.Home+"/.qwen/settings.json", encode(object{
		"security":    object{"auth": object{"selectedType": "openai"}, "folderTrust": object{"enabled": true}},
		"general":     object{"enableAutoUpdate": false},
		"ui":          object{"enableFollowupSuggestions": false},
		"memory":      object{"enableManagedAutoMemory": false, "enableManagedAutoDream": false, "enableAutoSkill": false},
		"privacy":     object{"usageStatisticsEnabled": false},
		"permissions": object{"allow": []string{"Bash(./*)"}}}))
	return o
}
