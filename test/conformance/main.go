// Command conformance compares the checks with the tests and files of other projects, which it reads from checkouts:
//
//	go run ./test/conformance -suite JSON-Schema-Test-Suite -spring-boot spring-boot
//
// It prints each disagreement, and the totals in docs/figures.md.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

func main() {
	suite := flag.String("suite", "", "a checkout of json-schema-org/JSON-Schema-Test-Suite")
	springBoot := flag.String("spring-boot", "", "a checkout of spring-projects/spring-boot")
	flag.Parse()
	if *suite == "" || *springBoot == "" {
		log.Fatal("both -suite and -spring-boot are required")
	}
	if err := runSuite(os.Stdout, *suite); err != nil {
		log.Fatal(err)
	}
	if err := runSpringBoot(os.Stdout, *springBoot); err != nil {
		log.Fatal(err)
	}
}

// bindJSON returns any JSON value as a key of an app in the format, or nil if it is not valid in a document.
func bindJSON(text []byte, format naming.Format) *document.Binding {
	content := payload.Payload{JSON: source.NewContent(source.Version{}, fmt.Appendf(nil, `{"key":%s}`, text)).Data}
	content.Projection.Format = format
	value := document.BindValue(document.Value{Payload: content}, nil)
	if value == nil {
		return nil
	}
	return value.FindKey("key")
}

func printLine(out io.Writer, format string, args ...any) { fmt.Fprintf(out, format+"\n", args...) }
