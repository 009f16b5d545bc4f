package tail

// LimitWatches makes watching cost descriptors, as it does on macOS.
func (t *Tailer) LimitWatches(descriptors int) { t.watchDescriptors = descriptors }
