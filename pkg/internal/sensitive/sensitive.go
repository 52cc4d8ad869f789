// Package sensitive wraps secret bytes in a type that cannot be formatted or marshalled.
package sensitive

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"sync"
)

// Bytes is secret data. The zero value is empty.
type Bytes struct {
	// reveal is a closure because fmt's reflection reads unexported fields and follows pointers.
	reveal func() []byte
	// getHash is nil unless the hash is cached.
	getHash func() string
}

// New wraps data, which the caller must not modify afterwards.
func New(data []byte) Bytes {
	return Bytes{reveal: func() []byte { return data }}
}

// Reveal returns the data. It is the only accessor, so its callers are all the uses of secret values.
func (b Bytes) Reveal() []byte {
	if b.reveal == nil {
		return nil
	}
	return b.reveal()
}

// CacheHash returns the same data, whose hash is computed at most once for all copies of the result.
func (b Bytes) CacheHash() Bytes { return Bytes{reveal: b.reveal, getHash: sync.OnceValue(b.Hash)} }

// Hash returns the lowercase hexadecimal SHA-256 of the data.
func (b Bytes) Hash() string {
	if b.getHash != nil {
		return b.getHash()
	}
	sum := sha256.Sum256(b.Reveal())
	return hex.EncodeToString(sum[:])
}

// Format implements fmt.Formatter. It prints a fixed placeholder for every verb.
func (Bytes) Format(state fmt.State, _ rune) { _, _ = io.WriteString(state, "[redacted]") }

// MarshalText always returns an error, so JSON or YAML encoding of a value that contains a Bytes fails.
func (Bytes) MarshalText() ([]byte, error) {
	return nil, errors.New("sensitive.Bytes cannot be marshalled")
}
