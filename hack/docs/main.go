// Command docs writes the command reference from the commands' own help.
package main

import (
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cli"
	"github.com/tiersecret/kubectl-tiersecret/pkg/cli/process"
)

const referencePath = "docs/commands.md"

func main() {
	err := os.WriteFile(referencePath, []byte(renderReference(cli.NewRootCommand(process.Environment{}))), 0o644)
	if err != nil {
		log.Fatal(err)
	}
}

// renderReference lists each flag once, in a table at the end, because most commands share most flags.
func renderReference(root *cobra.Command) string {
	var text strings.Builder
	text.WriteString("# Commands\n\n<!-- Written by `make docs`. Edit the help in pkg/cli. -->\n\n")
	_, conventions, _ := strings.Cut(root.Long, "\n\n") // the README introduces the product
	fmt.Fprintf(
		&text,
		"%s\n\nEach command's `--help` has its steps, examples and flags.\n\n| command | purpose |\n|---|---|\n",
		conventions,
	)
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	all.AddFlagSet(root.PersistentFlags())
	var homonyms []*pflag.Flag
	for _, command := range listLeafCommands(root) {
		usage := strings.TrimSuffix(strings.TrimPrefix(command.UseLine(), root.CommandPath()+" "), " [flags]")
		fmt.Fprintf(&text, "| `%s` | %s |\n", usage, command.Short)
		all.AddFlagSet(command.Flags())
		homonyms = append(homonyms, listHomonyms(command, all)...)
	}
	text.WriteString("\n## Flags\n\n| flag | meaning |\n|---|---|\n")
	all.VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			text.WriteString(formatFlagRow(flag))
		}
		for _, other := range homonyms {
			if other.Name == flag.Name {
				text.WriteString(formatFlagRow(other))
			}
		}
	})
	return text.String()
}

// listHomonyms returns the command's flags that have another type than the flag of the same name in all.
func listHomonyms(command *cobra.Command, all *pflag.FlagSet) []*pflag.Flag {
	var homonyms []*pflag.Flag
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if all.Lookup(flag.Name).Value.Type() != flag.Value.Type() {
			homonym := *flag
			homonym.Usage = "with " + command.Name() + ": " + flag.Usage
			homonyms = append(homonyms, &homonym)
		}
	})
	return homonyms
}

func listLeafCommands(parent *cobra.Command) []*cobra.Command {
	var commands []*cobra.Command
	for _, command := range parent.Commands() {
		if command.HasSubCommands() {
			commands = append(commands, listLeafCommands(command)...)
		} else {
			commands = append(commands, command)
		}
	}
	return commands
}

func formatFlagRow(flag *pflag.Flag) string {
	name, usage := "`--"+flag.Name+"`", flag.Usage
	if flag.Shorthand != "" {
		name = "`-" + flag.Shorthand + "`, " + name
	}
	switch flag.DefValue {
	case "", "false", "0", "0s", "[]":
	default:
		usage += " (default: " + flag.DefValue + ")"
	}
	return fmt.Sprintf("| %s | %s |\n", name, usage)
}
