package keeper

// adoptOrphans reports that macOS gives every orphan to launchd.
func adoptOrphans() bool { return false }
