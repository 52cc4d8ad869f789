package spring_test

import (
	"archive/zip"
	"bytes"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/spring"
)

func TestListMismatches(t *testing.T) {
	// The values are JSON, separated by bars.
	for javaType, values := range map[spring.Type]struct{ valid, invalid string }{
		"java.lang.Boolean":  {`true|"ON"|"no"|"1"|""|null|"${X}"`, `"enabled"|"2"|[true]|{"a":1}`},
		"java.lang.Integer":  {`1|"+1"|" 1 "|"0x1F"|"#1f"|-2147483648|1.5`, `"ten"|"1.5"|2147483648|"30s"|true`},
		"java.lang.Long":     {`2147483648`, `"9223372036854775808"|1e999999`},
		"java.lang.Double":   {`1|"1.5e3"|"1d"`, `"1,5"`},
		"java.lang.String":   {`1|true|"x"`, `["x"]|{"a":1}`},
		"java.time.Duration": {`10|"10"|"-5MS"|"pt1.5s"|"P1DT2H"`, `1.5|"1.5s"|"1h30m"|"10 s"|"PT"|"P1W"|"1w"`},
		"java.time.Period":   {`1|"1y2m"|"P1W"`, `"P"|"1h"|"1d1y"`},
		"com.example.Level":  {`1|"x"|{"a":1}|[1]`, ``},

		"org.springframework.util.unit.DataSize":            {`10|"10MB"|"10 MB"`, `"10Mi"|"10mb"|"1.5GB"`},
		"java.util.List<java.lang.Integer>":                 {`[1,"2"]|"1, 2"|3|[]`, `[1,"x"]|"1,x"`},
		"java.time.Duration[]":                              {`["1s"]`, `["1x"]`},
		"java.util.Map<java.lang.String,java.lang.Boolean>": {`{"a.b":true}|{}`, `{"a":{"b":"x"}}|"x"`},
	} {
		for isValid, texts := range map[bool]string{true: values.valid, false: values.invalid} {
			for text := range strings.FieldsFuncSeq(texts, func(r rune) bool { return r == '|' }) {
				content := payload.Payload{JSON: sensitive.New([]byte(`{"key":` + text + `}`))}
				value := document.BindValue(document.Value{Payload: content}, nil).FindKey("key")
				if mismatches := javaType.ListMismatches(value); isValid != (len(mismatches) == 0) {
					t.Errorf("%s %s: got %d mismatches", javaType, text, len(mismatches))
				}
			}
		}
	}
}

const metadataPath = "META-INF/spring-configuration-metadata.json"

func buildJar(t *testing.T, method uint16, files map[string]string) string {
	t.Helper()
	var jar bytes.Buffer
	archive := zip.NewWriter(&jar)
	for name, text := range files {
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: method})
		if err == nil {
			_, err = entry.Write([]byte(text))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return jar.String()
}

func readJar(jar string) (*spring.Metadata, error) {
	return spring.ReadJar(strings.NewReader(jar), int64(len(jar)))
}

func TestReadJarTakesTheUnion(t *testing.T) {
	library := buildJar(t, zip.Deflate, map[string]string{
		metadataPath: `{"properties":[{"name":"server.port"},{"name":"app.pool-size","deprecation":{"level":"error"}}]}`,
	})
	for _, method := range []uint16{zip.Store, zip.Deflate} {
		metadata, err := readJar(buildJar(t, method, map[string]string{
			metadataPath:                              `{"properties":[{"name":"app.pool-size","type":"java.lang.Integer"}]}`,
			"BOOT-INF/lib/library.jar":                library,
			"BOOT-INF/classes/application.yml":        "db:\n  host-name: x\n",
			"BOOT-INF/classes/application.properties": "# comment\r\nmail.from=x\r\n",
		}))
		if err != nil {
			t.Fatal(err)
		}
		property, _ := metadata.FindProperty(document.ParseName("app.poolSize"))
		if metadata.CountProperties() != 2 || property != (spring.Property{Type: "java.lang.Integer"}) {
			t.Errorf("got %d properties, and %+v", metadata.CountProperties(), property)
		}
		for name, expected := range map[string]bool{
			"db.hostName": false, "mail.from": false, "POD_NAME": false, "random.uuid": false, "db.port": true,
		} {
			if metadata.IsUndefined(name) != expected {
				t.Errorf("IsUndefined(%s) is not %t", name, expected)
			}
		}
	}
}

// declareSize returns a jar with one entry that claims to expand to size bytes.
func declareSize(t *testing.T, name string, size uint64) string {
	t.Helper()
	var jar bytes.Buffer
	archive := zip.NewWriter(&jar)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: name, Method: zip.Deflate, UncompressedSize64: size})
	if err != nil || archive.Close() != nil {
		t.Fatal("cannot write the jar", err)
	}
	return jar.String()
}

func TestReadJarRejects(t *testing.T) {
	for expected, jar := range map[string]string{
		"not a valid zip file":           "text",
		"it has no META-INF":             buildJar(t, zip.Store, map[string]string{"Main.class": ""}),
		"BOOT-INF/lib/a.jar: zip":        buildJar(t, zip.Store, map[string]string{"BOOT-INF/lib/a.jar": "text"}),
		"invalid configuration metadata": buildJar(t, zip.Store, map[string]string{metadataPath: "{"}),
		"more than 16 MiB":               declareSize(t, metadataPath, 17<<20),
		"more than 256 MiB":              declareSize(t, "BOOT-INF/lib/a.jar", 1<<40),
	} {
		if _, err := readJar(jar); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}
