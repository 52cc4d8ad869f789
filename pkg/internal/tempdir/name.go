package tempdir

import (
	"crypto/rand"
	"fmt"
	"hash/crc32"
	"strings"
)

const namePrefix = "tiersecret-"

// generateName returns tiersecret-RANDOM-CHECKSUM. Unlike a marker file, the name exists as soon as the directory does.
func generateName() string { return appendChecksum(namePrefix + strings.ToLower(rand.Text())) }

// isGeneratedName reports whether name is a result of generateName.
func isGeneratedName(name string) bool {
	stem, _, _ := strings.CutLast(name, "-")
	return strings.HasPrefix(stem, namePrefix) && name == appendChecksum(stem)
}

func appendChecksum(stem string) string {
	return fmt.Sprintf("%s-%08x", stem, crc32.ChecksumIEEE([]byte(stem)))
}
