package wire

// FileDiff is a line of `reins diff`.
type FileDiff struct {
	Path    string `json:"path"`
	Status  string `json:"status"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	// Patch is left out by --stat.
	Patch   *string `json:"patch,omitempty"`
	OldPath string  `json:"old_path,omitempty"`
	Binary  bool    `json:"binary,omitempty"`
	Huge    bool    `json:"huge,omitempty"`
	Remark  string  `json:"remark,omitempty"`
	Source  string  `json:"source"`
}
