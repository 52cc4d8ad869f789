package document

import "slices"

// The encoding is that of `jq -c`, and is the input of every stored hash. It must never change.

func (n *node) encode(out []byte) []byte {
	switch n.kind {
	case kindObject:
		out = append(out, '{')
		for i, entry := range n.members {
			if i > 0 {
				out = append(out, ',')
			}
			out = entry.value.encode(append(appendString(out, entry.name), ':'))
		}
		return append(out, '}')
	case kindArray:
		out = append(out, '[')
		for i, item := range n.items {
			if i > 0 {
				out = append(out, ',')
			}
			out = item.encode(out)
		}
		return append(out, ']')
	default:
		return append(out, n.scalar...)
	}
}

// appendString escapes as jq does and Go's encoders do not: DEL is escaped, and U+2028 is not.
func appendString(out []byte, text string) []byte {
	const digits = "0123456789abcdef"
	out = append(slices.Grow(out, len(text)+len(`""`)), '"')
	plainCount := 0
	isPlain := func(char byte) bool { return ' ' <= char && char < 0x7f && char != '"' && char != '\\' }
	for plainCount < len(text) && isPlain(text[plainCount]) {
		plainCount++
	}
	out, text = append(out, text[:plainCount]...), text[plainCount:] // most strings need no escape
	for i := range len(text) {
		switch c := text[i]; c {
		case '"', '\\':
			out = append(out, '\\', c)
		case '\b':
			out = append(out, `\b`...)
		case '\f':
			out = append(out, `\f`...)
		case '\n':
			out = append(out, `\n`...)
		case '\r':
			out = append(out, `\r`...)
		case '\t':
			out = append(out, `\t`...)
		default:
			if c < ' ' || c == 0x7f {
				out = append(out, '\\', 'u', '0', '0', digits[c>>4], digits[c&0xf])
			} else {
				out = append(out, c)
			}
		}
	}
	return append(out, '"')
}
