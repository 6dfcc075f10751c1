package jobs

import (
	"bytes"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/firecube/firecube/chunkmanager"
)

const awkward = "it's a \"$(HOME)\" `dir`\n#SBATCH --oops: *"

var job = Job{
	Name: awkward, Args: []Arg{{Text: `%s\n`}, {Text: awkward}, {Text: "token=", Secret: "TOKEN"}},
	Ranges: []chunkmanager.SlotRange{{Start: 0, End: 8}, {Start: 16, End: 20}}, SlotSize: map[string]int64{"": 8},
}

func TestTheSlurmScriptPassesTextOnAsItIs(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("needs bash")
	}
	var script bytes.Buffer
	if err := job.Slurm(&script, "printf"); err != nil {
		t.Fatal(err)
	}
	bash := exec.Command("bash", "-c", script.String())
	bash.Env = []string{"SLURM_ARRAY_TASK_ID=1", "TOKEN=a b"}
	got, err := bash.CombinedOutput()
	if want := awkward + "\ntoken=a b\n--slot-group=\n--slot-start=16\n--slot-end=20\n"; err != nil || string(got) != want {
		t.Errorf("%v: got %q, want %q", err, got, want)
	}
	if strings.Contains(script.String(), "\n#SBATCH --oops") {
		t.Error("an argument became a directive")
	}
}

func TestTheKubernetesJobPassesTextOnAsItIs(t *testing.T) {
	var text bytes.Buffer
	var manifest struct {
		Spec struct {
			Completions int
			Template    struct {
				Spec struct{ Containers []struct{ Args []string } }
			}
		}
	}
	if err := job.Kubernetes(&text, "image", nil); err != nil {
		t.Fatal(err)
	}
	if err := yaml.Unmarshal(text.Bytes(), &manifest); err != nil {
		t.Fatal(err)
	}
	want := []string{`%s\n`, strings.ReplaceAll(awkward, "$", "$$"), "token=$(TOKEN)", "--slot-group=", "--slot-size=8"}
	if got := manifest.Spec.Template.Spec.Containers[0].Args; !slices.Equal(got, want) || manifest.Spec.Completions != 3 {
		t.Errorf("got %q in %d completions, want %q in 3", got, manifest.Spec.Completions, want)
	}
}
