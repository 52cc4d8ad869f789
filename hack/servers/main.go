// Command servers builds the test servers before the tests, so that the first build shows progress and counts against
// no timeout.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

func main() {
	if err := testenv.BuildServers(context.Background(), testenv.Options{Controllers: true}); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}
