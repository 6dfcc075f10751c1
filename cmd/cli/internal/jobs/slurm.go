package jobs

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor/shell"
)

// maxTasks stays within Slurm's default MaxArraySize. Past it a task takes several ranges.
const maxTasks = 1000

// Slurm writes a job array script that runs program.
func (j Job) Slurm(out io.Writer, program string) error {
	tasks := max(1, min(len(j.Ranges), maxTasks))
	var script strings.Builder
	fmt.Fprintf(&script, `#!/usr/bin/env bash
#SBATCH --job-name=%s
#SBATCH --array=0-%d
#SBATCH --requeue
# Submit with sbatch, which passes on its environment: credentials belong there, not here.
set -u

`, resourceName(j.Name), tasks-1)
	for _, name := range slices.Sorted(maps.Keys(j.Env)) {
		fmt.Fprintf(&script, "export %s=%s\n", name, shell.Quote(j.Env[name]))
	}
	fmt.Fprintf(&script, "worker=(\n  %s\n", shell.Quote(program))
	for _, arg := range j.Args {
		word := shell.Quote(arg.Text)
		if arg.Secret != "" {
			word += `"${` + arg.Secret + `:?export it before sbatch}"`
		}
		fmt.Fprintf(&script, "  %s\n", word)
	}
	script.WriteString(")\n# group, first slot, slot to stop before\nranges=(\n")
	for _, slots := range j.Ranges {
		fmt.Fprintf(&script, "  %s %d %d\n", shell.Quote(slots.Group), slots.Start, slots.End)
	}
	fmt.Fprintf(&script, `)

fill() {
  for ((attempt = 1; attempt <= %d; attempt++)); do
    "${worker[@]}" --slot-group="$1" --slot-start="$2" --slot-end="$3" && return
    sleep "$attempt"
  done
  return 1
}

status=0
for ((i = SLURM_ARRAY_TASK_ID; i < %d; i += %d)); do
  fill "${ranges[@]:3*i:3}" || status=1
done
exit "$status"
`, attempts, len(j.Ranges), tasks)
	_, err := io.WriteString(out, script.String())
	return err
}
