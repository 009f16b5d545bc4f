package tail

// reportsEveryWrite is false, since on macOS a new file gets its watch only after it may have been written.
func reportsEveryWrite(string) bool { return false }
