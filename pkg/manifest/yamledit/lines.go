package yamledit

import "strings"

// addLines and dropLine include the line ending before a line, because the last line of a file may have none.
func (s splicer) addLines(after int, lines []string) splice {
	end, ending := s.getLine(after).end, s.getLineEnding(after)
	return splice{span: span{end, end}, text: ending + strings.Join(lines, ending)}
}

func (s splicer) dropLine(number int) splice {
	if number == 1 {
		return splice{span: span{s.getLine(1).start, s.getLine(1).end}}
	}
	return splice{span: span{s.getLine(number - 1).end, s.getLine(number).end}}
}

// trimLeadingLineEnding extends the deletion of a file's first lines over the line ending
// after them, which dropLine leaves in the text. splices must be sorted by offset.
func (s splicer) trimLeadingLineEnding(splices []splice) {
	end, count := s.getLine(1).start, 0
	for count < len(splices) && splices[count].start == end && splices[count].text == "" {
		end, count = splices[count].end, count+1
	}
	if number := s.findLineAt(end); count > 0 && number < len(s.lines) && end == s.getLine(number).end {
		splices[count-1].end = s.getLine(number + 1).start
	}
}

// listEntryLines returns the numbers of the lines of the block entry that starts on line first, except comments and
// blank lines.
func (s source) listEntryLines(first int) []int {
	entryIndent, _ := s.measureIndentation(first)
	numbers := []int{first}
	for number := first + 1; number <= len(s.lines); number++ {
		if indent, hasContent := s.measureIndentation(number); hasContent && indent <= entryIndent {
			break
		} else if hasContent {
			numbers = append(numbers, number)
		}
	}
	return numbers
}
