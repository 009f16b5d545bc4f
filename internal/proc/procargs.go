package proc

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// parseProcArgs reads what macOS tells of a process's start: the count of its arguments, its executable,
// padding, the arguments and the environment. For a program of the system, the environment is left out.
func parseProcArgs(data []byte) (args []string, env Environ) {
	const countSize = 4
	if len(data) < countSize {
		return nil, nil
	}
	_, rest, _ := bytes.Cut(data[countSize:], []byte{0})
	words := splitNUL(bytes.TrimLeft(rest, "\x00"))
	count := min(int(binary.NativeEndian.Uint32(data)), len(words))
	// A process that renames itself leaves more empty words than it had arguments.
	env = words[count:]
	for len(env) > 0 && env[0] == "" {
		env = env[1:]
	}
	if end := slices.Index(env, ""); end >= 0 {
		env = env[:end]
	}
	return words[:count], env
}
