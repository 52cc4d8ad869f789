package secret

import (
	"strconv"
	"strings"
)

// Basis is what the run that last changed a Secret had read. It reveals a Secret that was copied to another namespace,
// and a state Secret that is older than the apps' Secrets.
type Basis struct {
	Namespace string `json:"namespace"`
	// Revision is the tenant's latest revision before the change.
	Revision int `json:"revision"`
}

func (b Basis) String() string { return b.Namespace + "/" + strconv.Itoa(b.Revision) }

// parseBasis returns the zero Basis for invalid text.
func parseBasis(text string) Basis {
	namespace, number, _ := strings.Cut(text, "/")
	revision, err := strconv.Atoi(number)
	if err != nil {
		return Basis{}
	}
	return Basis{Namespace: namespace, Revision: revision}
}
