package document

import (
	"slices"
	"strings"
)

// minRandomLength is the length of a random string that makes a value's hash useless for testing guesses.
const minRandomLength = 20

// The thresholds for a window of minRandomLength characters. Hexadecimal text, the least diverse common encoding,
// averages 11.6 distinct characters and 7.5 letters.
const (
	maxPredictableCount = 6
	minDistinctCount    = 8
	minLetterCount      = 3
)

// hasRandomString reports whether any string in n looks random. It is a heuristic that separates keys, tokens and
// ciphertext from words, URLs, host names and timestamps.
func (n *node) hasRandomString() bool {
	return n.kind == kindString && containsRandomWindow(n.scalar[1:len(n.scalar)-1]) ||
		slices.ContainsFunc(n.items, (*node).hasRandomString) ||
		slices.ContainsFunc(n.members, func(entry member) bool { return entry.value.hasRandomString() })
}

func containsRandomWindow(text []byte) bool {
	if len(text) < minRandomLength {
		return false
	}
	isPredictable := markPredictableBytes(text)
	var occurrences [256]int
	predictableCount, distinctCount, letterCount := 0, 0, 0
	updateWindow := func(index, delta int) {
		c := text[index]
		occurrences[c] += delta
		if occurrences[c] == max(delta, 0) {
			distinctCount += delta
		}
		if isPredictable[index] {
			predictableCount += delta
		} else if isLowercase(c) || isUppercase(c) {
			letterCount += delta
		}
	}
	for i := range text {
		updateWindow(i, 1)
		if i >= minRandomLength {
			updateWindow(i-minRandomLength, -1)
		}
		isWindowFull := i >= minRandomLength-1
		isVaried := distinctCount >= minDistinctCount && letterCount >= minLetterCount
		if isWindowFull && isVaried && predictableCount <= maxPredictableCount {
			return true
		}
	}
	return false
}

// markPredictableBytes marks separators, non-ASCII text, and runs of letters that are pronounceable.
func markPredictableBytes(text []byte) []bool {
	isPredictable := make([]bool, len(text))
	for start := 0; start < len(text); {
		end := findWordEnd(text, start)
		if c := text[start]; c > '~' || strings.IndexByte(" .,:/-_", c) >= 0 || isPronounceable(text[start:end]) {
			for i := start; i < end; i++ {
				isPredictable[i] = true
			}
		}
		start = end
	}
	return isPredictable
}

// findWordEnd returns the end of the lowercase, capitalized or uppercase word at start, or start+1 for another byte.
func findWordEnd(text []byte, start int) int {
	end := start + 1
	if !isLowercase(text[start]) && !isUppercase(text[start]) {
		return end
	}
	continuesWord := isLowercase
	if end < len(text) && isUppercase(text[start]) && isUppercase(text[end]) {
		continuesWord = isUppercase
	}
	for end < len(text) && continuesWord(text[end]) {
		end++
	}
	return end
}

// isPronounceable reports whether word has at least 3 letters, a vowel, and no 5 consecutive consonants.
// A word of hexadecimal digits only is not.
func isPronounceable(word []byte) bool {
	consonantCount, hasVowel, isHexadecimal := 0, false, true
	for _, c := range word {
		c |= 'a' - 'A'
		isHexadecimal = isHexadecimal && c <= 'f'
		if strings.IndexByte("aeiouy", c) >= 0 {
			consonantCount, hasVowel = 0, true
		} else if consonantCount++; consonantCount == 5 {
			return false
		}
	}
	return len(word) >= 3 && hasVowel && !isHexadecimal
}

func isLowercase(c byte) bool { return 'a' <= c && c <= 'z' }

func isUppercase(c byte) bool { return 'A' <= c && c <= 'Z' }
