// Package manual finds the code blocks in the pages of the manual, for the tests that run them.
package manual

import (
	"regexp"
	"strings"
)

// Block is a fenced code block.
type Block struct {
	// Heading is the nearest heading before the block, at any level.
	Heading string
	// Language and Title are from the opening fence, as in "yaml title=tiersecret.yaml".
	Language, Title string
	Text            string
}

// ReplaceBlocks returns page with the result of replace as the text of each block.
func ReplaceBlocks(page string, replace func(Block) string) string {
	headingOrBlock := regexp.MustCompile("(?ms)^#+ ([^\n]+)$|^```(\\w*)(?: title=(\\S+))?\n(.*?)^```$")
	heading := ""
	return headingOrBlock.ReplaceAllStringFunc(page, func(text string) string {
		match := headingOrBlock.FindStringSubmatch(text)
		if match[1] != "" {
			heading = match[1]
			return text
		}
		fence, _, _ := strings.Cut(text, "\n")
		return fence + "\n" + replace(Block{heading, match[2], match[3], match[4]}) + "```"
	})
}

// ListBlocks returns the blocks of page, in order.
func ListBlocks(page string) []Block {
	var blocks []Block
	ReplaceBlocks(page, func(block Block) string {
		blocks = append(blocks, block)
		return block.Text
	})
	return blocks
}

// MaskVariableText removes what differs between two runs: the IDs of versions and of Git objects, times, and the names of pods.
func MaskVariableText(text string) string {
	const id, timestamp = `[0-9a-f]{8}(-[0-9a-f-]{27}|[0-9a-f]{32})?`, `\d{4}-\d\d-\d\dT[\d:]{8}Z`
	const podSuffix = `[bcdf4-9]{6,10}-[b-z2-9]{5}`
	return regexp.MustCompile(`\b(`+podSuffix+`|`+id+`|`+timestamp+`)\b`).ReplaceAllString(text, "*")
}
