package yamledit

import (
	"encoding/json"
	"strconv"
	"strings"

	kubeyaml "sigs.k8s.io/yaml"
)

// Value is content to insert into a document, such as Text, Bool, Null or Map.
type Value interface {
	// toDecoded returns the value that a parser must decode from the inserted text.
	toDecoded() any
	// formatFlow formats the value in flow style, on one line.
	formatFlow(s style) string
}

// Text is a string. It is quoted if it would otherwise parse as another type.
type Text string

// Bool is a boolean.
type Bool bool

// Null is the null value.
type Null struct{}

// Map is a mapping that keeps its order.
type Map []Field

// Field is an entry of a Map.
type Field struct {
	Name  string
	Value Value
}

// GetText returns the text of the field with this name, or "".
func (m Map) GetText(name string) string {
	for _, field := range m {
		if text, isText := field.Value.(Text); isText && field.Name == name {
			return string(text)
		}
	}
	return ""
}

// list is a list that is not empty.
type list []Value

// style is the layout of the text around an edit.
type style struct {
	json       bool // quote every string
	indent     int  // from a key to the keys under it
	listIndent int  // from a key to the dashes under it
	itemIndent int  // from a dash to its item
}

// FormatFlow formats value in flow style, on one line.
func FormatFlow(value Value) string { return value.formatFlow(style{}) }

func (t Text) toDecoded() any { return string(t) }

func (b Bool) toDecoded() any { return bool(b) }

func (Null) toDecoded() any { return nil }

func (l list) toDecoded() any {
	items := make([]any, len(l))
	for i, item := range l {
		items[i] = item.toDecoded()
	}
	return items
}

func (m Map) toDecoded() any {
	fields := make(map[string]any, len(m))
	for _, field := range m {
		fields[field.Name] = field.Value.toDecoded()
	}
	return fields
}

func (t Text) formatFlow(s style) string {
	if !s.json && t.canBePlain() {
		return string(t)
	}
	quoted, _ := json.Marshal(string(t)) // marshalling a string cannot fail
	return string(quoted)
}

func (b Bool) formatFlow(style) string { return strconv.FormatBool(bool(b)) }

func (Null) formatFlow(style) string { return "null" }

func (l list) formatFlow(s style) string { return "[" + l.formatFlowItems(s) + "]" }

func (l list) formatFlowItems(s style) string {
	items := make([]string, len(l))
	for i, item := range l {
		items[i] = item.formatFlow(s)
	}
	return strings.Join(items, ", ")
}

func (m Map) formatFlow(s style) string {
	fields := make([]string, len(m))
	for i, field := range m {
		fields[i] = Text(field.Name).formatFlow(s) + ": " + field.Value.formatFlow(s)
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

// isWord reports whether t needs no escape in any kind of quotes.
func (t Text) isWord() bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./-"
	return t != "" && strings.Trim(string(t), letters) == ""
}

// canBePlain reports whether every parser reads t as a string without quotes. Some parsers read
// an exponent that overflows float64 as infinity, so any text that resembles a number is excluded first.
func (t Text) canBePlain() bool {
	if !t.isWord() || strings.Trim(string(t), "0123456789eE_.-") == "" {
		return false
	}
	read, err := kubeyaml.YAMLToJSON([]byte(t))
	return err == nil && string(read) == `"`+string(t)+`"`
}

// formatBlockLines formats the children of a Map or a list in block style, starting at column.
func formatBlockLines(content Value, column int, s style) []string {
	indent := strings.Repeat(" ", column)
	var lines []string
	switch content := content.(type) {
	case Text:
		lines = []string{indent + content.formatFlow(s)}
	case Commented:
		lines = []string{indent + content.formatFlow(s) + " # " + content.Comment}
	case list:
		for _, item := range content {
			itemLines := formatBlockLines(item, column+s.itemIndent, s)
			itemLines[0] = indent + "-" + itemLines[0][column+1:]
			lines = append(lines, itemLines...)
		}
	case Map:
		for _, field := range content {
			key := indent + Text(field.Name).formatFlow(s) + ":"
			switch value := field.Value.(type) {
			case Text, Bool, Null:
				lines = append(lines, key+" "+field.Value.formatFlow(s))
			case Commented:
				lines = append(lines, key+" # "+value.Comment)
				lines = append(lines, formatBlockLines(value.Value, column+s.getIndent(value.Value), s)...)
			default:
				lines = append(append(lines, key), formatBlockLines(field.Value, column+s.getIndent(field.Value), s)...)
			}
		}
	}
	return lines
}

func (s style) getIndent(content Value) int {
	if _, ok := content.(list); ok {
		return s.listIndent
	}
	return s.indent
}
