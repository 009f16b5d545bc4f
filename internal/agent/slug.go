package agent

import "unicode/utf16"

// Slug turns all but ASCII letters and digits into "-", as several agents do to name a directory's folder.
// They are written in JavaScript, where an emoji counts as two characters.
func Slug(dir string) string {
	var slug []byte
	for _, c := range utf16.Encode([]rune(dir)) {
		if (c < '0' || c > '9') && (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') {
			c = '-'
		}
		slug = append(slug, byte(c))
	}
	return string(slug)
}
