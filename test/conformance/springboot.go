package main

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/spring"
)

var (
	// conversionPattern matches a conversion of a literal, without a unit or a style, in one of Spring Boot's tests.
	conversionPattern = regexp.MustCompile(`(?:detectAndParse\(|convert\(conversionService, )("[^"]*"|[+-]?\d+)\)`)
	testNamePattern   = regexp.MustCompile(
		`^(?:StringTo|NumberTo)?(Duration|Period|DataSize)(?:Style|Converter)Tests\.java$`,
	)
)

// runSpringBoot reads each of Spring Boot's metadata files, and repeats the cases in the tests of its converters.
func runSpringBoot(out io.Writer, directory string) error {
	counts, root := map[string]int{}, os.DirFS(directory)
	err := fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, err error) error {
		isMetadata := strings.HasSuffix(name, "spring-configuration-metadata.json") &&
			strings.Contains(name, "/src/main/")
		converter := testNamePattern.FindStringSubmatch(path.Base(name))
		if err != nil || !isMetadata && converter == nil {
			return err
		}
		text, err := fs.ReadFile(root, name)
		switch {
		case err != nil:
			return err
		case isMetadata:
			return checkMetadata(out, name, text, counts)
		default:
			checkConversions(out, converter[1], string(text), counts)
			return nil
		}
	})
	printLine(out, "Spring Boot: %v", counts)
	return err
}

// checkMetadata also expects the default value of each property to convert to its type.
func checkMetadata(out io.Writer, name string, text []byte, counts map[string]int) error {
	metadata, err := spring.ParseMetadata(text)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	counts["metadata files"]++
	counts["properties"] += metadata.CountProperties()
	var file struct {
		Properties []struct {
			Name    string         `json:"name"`
			Type    spring.Type    `json:"type"`
			Default jsontext.Value `json:"defaultValue"`
		} `json:"properties"`
	}
	if err := json.Unmarshal(text, &file); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	for _, property := range file.Properties {
		if property.Type == "" || property.Default == nil {
			continue
		}
		counts["defaults"]++
		if len(property.Type.ListMismatches(bindJSON(property.Default, naming.FormatSpringJSON))) > 0 {
			counts["defaults that disagree"]++
			printLine(out, "%s: the default %s is no %s", property.Name, property.Default, property.Type)
		}
	}
	return nil
}

func checkConversions(out io.Writer, typeName, javaSource string, counts map[string]int) {
	javaType := spring.Type("java.time." + typeName)
	if typeName == "DataSize" {
		javaType = "org.springframework.util.unit.DataSize"
	}
	for statement := range strings.SplitSeq(javaSource, ";\n") {
		match := conversionPattern.FindStringSubmatch(statement)
		if match == nil {
			continue
		}
		counts["conversions"]++
		value := bindJSON([]byte(strings.TrimPrefix(match[1], "+")), naming.FormatSpringJSON)
		isRejected := len(javaType.ListMismatches(value)) > 0
		if isRejected != strings.Contains(statement, "isThrownBy") {
			counts["conversions that disagree"]++
			printLine(out, "%s %s: rejected is %t", javaType, match[1], isRejected)
		}
	}
}
