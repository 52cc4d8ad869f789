package yamledit

import (
	"bytes"
	"encoding/json"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// detectEncoding returns the encoding that an edited file must be written back in.
func detectEncoding(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		return unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM)
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		return unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM)
	}
	return encoding.Nop
}

// normalizeParserInput returns text in a form that the YAML parser accepts whenever kubectl does, with every
// node at its original line and column. An invalid UTF-8 byte, as in a comment in a legacy encoding, becomes U+FFFD.
func normalizeParserInput(text []byte) []byte {
	if !utf8.Valid(text) {
		text = bytes.Map(func(r rune) rune { return r }, text)
	}
	if bytes.ContainsRune(text, '\\') && json.Valid(bytes.TrimPrefix(text, []byte(byteOrderMark))) {
		return convertJSONEscapes(text)
	}
	return text
}

// convertJSONEscapes decodes the JSON escapes that the YAML parsers reject: \/ and surrogate pairs.
// It appends spaces after each shortened string to preserve columns.
func convertJSONEscapes(text []byte) []byte {
	var result []byte
	padding := 0
	for len(text) > 0 {
		consumed, encoded := 1, text[:1]
		switch {
		case text[0] == '"':
			encoded = append([]byte{'"'}, bytes.Repeat([]byte(" "), padding)...)
			padding = 0
		case bytes.HasPrefix(text, []byte(`\/`)):
			consumed, encoded, padding = 2, []byte("/"), padding+1
		case text[0] == '\\':
			consumed, encoded = 2, text[:2]
			if char, ok := decodeSurrogatePair(text); ok {
				consumed = pairSize
				encoded = []byte(char)
				padding = padding + pairSize - 1
			}
		}
		result, text = append(result, encoded...), text[consumed:]
	}
	return result
}

const pairSize = len(`\ud83d\ude00`)

func decodeSurrogatePair(text []byte) (char string, ok bool) {
	if len(text) < pairSize || json.Unmarshal([]byte(`"`+string(text[:pairSize])+`"`), &char) != nil {
		return "", false
	}
	return char, utf8.RuneCountInString(char) == 1
}
