package actions

import (
	"slices"
	"strings"

	"reins/internal/secret"
)

// masked stands in the journal for a secret.
const masked = "<masked>"

func maskSecrets(flags []string) []string { return secret.MaskArgs(flags, masked) }

func hasMasked(flags []string) bool {
	return slices.ContainsFunc(flags, func(flag string) bool { return strings.Contains(flag, masked) })
}
