package spawn

import (
	"slices"
	"strings"

	"reins/internal/secret"
)

// masked stands in the journal for a secret.
const masked = "<masked>"

// MaskFlags returns an agent's flags as they may be journalled.
func MaskFlags(flags []string) []string { return secret.MaskArgs(flags, masked) }

func hasMasked(flags []string) bool {
	return slices.ContainsFunc(flags, func(flag string) bool { return strings.Contains(flag, masked) })
}
