package record

import (
	"math/bits"
	"strings"
)

// isObject reports whether text is one valid JSON object, nested at most MaxDepth deep. Like most
// readers it does not ask for valid UTF-8. A log is mostly long strings, which this passes eight
// bytes at a time, where the libraries' validators take one.
func isObject(text string) bool {
	return strings.HasPrefix(text, "{") && endOfValue(text, 0, 0) == len(text)
}

// invalid is what the functions below return in place of an end.
const invalid = -1

func endOfValue(text string, at, depth int) int {
	if at == len(text) {
		return invalid
	}
	switch text[at] {
	case '"':
		return endOfString(text, at+1)
	case '{':
		return endOfList(text, at+1, depth+1, '}')
	case '[':
		return endOfList(text, at+1, depth+1, ']')
	}
	for _, word := range []string{"false", "null", "true"} {
		if strings.HasPrefix(text[at:], word) {
			return at + len(word)
		}
	}
	return endOfNumber(text, at)
}

// endOfList starts after the bracket that opens an object or an array.
func endOfList(text string, at, depth int, closer byte) int {
	if depth > MaxDepth {
		return invalid
	}
	if end := past(text, at, closer); end != invalid {
		return end
	}
	for {
		if closer == '}' {
			at = past(text, endOfString(text, past(text, at, '"')), ':')
		}
		if at == invalid {
			return invalid
		}
		end := endOfValue(text, skipBlanks(text, at), depth)
		at = past(text, end, ',')
		if at == invalid {
			return past(text, end, closer)
		}
	}
}

// past expects a sign after any blanks.
func past(text string, at int, sign byte) int {
	if at == invalid {
		return invalid
	}
	at = skipBlanks(text, at)
	if at == len(text) || text[at] != sign {
		return invalid
	}
	return at + 1
}

func skipBlanks(text string, at int) int {
	for at < len(text) && text[at] <= ' ' && strings.IndexByte(blanks, text[at]) >= 0 {
		at++
	}
	return at
}

// endOfString starts after the opening quote.
func endOfString(text string, at int) int {
	for at != invalid {
		at = skipPlain(text, at)
		switch {
		case at == len(text) || text[at] < ' ':
			return invalid
		case text[at] == '"':
			return at + 1
		}
		at = endOfEscape(text, at+1)
	}
	return invalid
}

// skipPlain stops at a quote, a backslash or a control character.
func skipPlain(text string, at int) int {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	for ; len(text)-at >= 8; at += 8 {
		b := text[at : at+8]
		eight := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
			uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
		// A subtraction sets the high bit of an ASCII byte only if that byte is the smaller.
		if found := (((eight ^ ones*'"') - ones) | ((eight ^ ones*'\\') - ones) | (eight - ones*' ')) &^ eight & highBits; found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for at < len(text) && text[at] >= ' ' && text[at] != '"' && text[at] != '\\' {
		at++
	}
	return at
}

// endOfEscape starts after the backslash.
func endOfEscape(text string, at int) int {
	if at == len(text) {
		return invalid
	}
	switch text[at] {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return at + 1
	case 'u':
		if end := at + len("uXXXX"); end <= len(text) && strings.TrimLeft(text[at+1:end], "0123456789abcdefABCDEF") == "" {
			return end
		}
	}
	return invalid
}

func endOfNumber(text string, at int) int {
	take := func(signs string) bool {
		found := at != invalid && at < len(text) && strings.IndexByte(signs, text[at]) >= 0
		if found {
			at++
		}
		return found
	}
	take("-")
	if !take("0") {
		at = endOfDigits(text, at)
	}
	if take(".") {
		at = endOfDigits(text, at)
	}
	if take("eE") {
		take("+-")
		at = endOfDigits(text, at)
	}
	return at
}

func endOfDigits(text string, from int) int {
	at := from
	for at < len(text) && '0' <= text[at] && text[at] <= '9' {
		at++
	}
	if at == from {
		return invalid
	}
	return at
}
