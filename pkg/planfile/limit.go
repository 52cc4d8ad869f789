package planfile

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
)

// The density limit bounds the memory of a decoded file, in which an element as short as {} takes hundreds of bytes.
const (
	minBytesPerValue = 8
	freeValueCount   = 10_000
)

var errTooManyElements = fmt.Errorf(
	"has more than one value for every %d bytes, which no saved plan has",
	minBytesPerValue,
)

// newCountLimit returns an unmarshal function that is called for every value, and leaves each to the default decoding.
func newCountLimit() func(*jsontext.Decoder, any) error {
	var valueCount int64
	return func(decoder *jsontext.Decoder, _ any) error {
		if valueCount++; valueCount > freeValueCount+decoder.InputOffset()/minBytesPerValue {
			return errTooManyElements
		}
		return errors.ErrUnsupported
	}
}
