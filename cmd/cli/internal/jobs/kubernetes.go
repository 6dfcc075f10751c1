package jobs

import (
	"crypto/rand"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// secretName is the Kubernetes Secret whose keys become the workers' environment.
const secretName = "firecube"

const (
	parallelPods = 16
	// maxCompletions is the API's limit for an Indexed Job with backoffLimitPerIndex.
	maxCompletions = 100_000
	// keptSeconds is how long a finished Job and its pods' logs stay in the cluster.
	keptSeconds = 7 * 24 * 60 * 60
)

type object = map[string]any

// Volume is a PersistentVolumeClaim, and where the workers see it.
type Volume struct{ Claim, Path string }

// Kubernetes writes an Indexed Job for each group that has work. A pod finds its
// range from its index, so those whose range is done start too, and end at once.
func (j Job) Kubernetes(out io.Writer, image string, volumes []Volume) error {
	completions := map[string]int64{}
	for _, slots := range j.Ranges {
		completions[slots.Group] = max(completions[slots.Group], slots.Start/j.SlotSize[slots.Group]+1)
		if completions[slots.Group] > maxCompletions {
			return fmt.Errorf("a Job holds at most %d ranges; give a larger --slot-size", maxCompletions)
		}
	}
	keys := append([]string{"FIRECUBE_ACCESS_KEY", "FIRECUBE_SECRET_KEY"}, j.secrets()...)
	fmt.Fprintf(out, "# Secrets come from the Secret %q, under keys such as %s.\n", secretName, strings.Join(keys, ", "))
	if len(completions) == 0 {
		_, err := fmt.Fprintln(out, "# No slots have work, so there is no Job.")
		return err
	}
	// Applying a Job under the name of a finished one starts nothing, and kubectl apply takes no generateName.
	suffix := "-" + strings.ToLower(rand.Text()[:6])
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	for _, group := range slices.Sorted(maps.Keys(completions)) {
		err := encoder.Encode(object{
			"apiVersion": "batch/v1", "kind": "Job",
			"metadata": object{"name": resourceName(j.Name+"-"+group) + suffix},
			"spec": object{
				"completionMode":          "Indexed",
				"completions":             completions[group],
				"parallelism":             min(completions[group], parallelPods),
				"backoffLimitPerIndex":    attempts - 1,
				"ttlSecondsAfterFinished": keptSeconds,
				"template":                object{"spec": j.pod(group, image, volumes)},
			},
		})
		if err != nil {
			return err
		}
	}
	return encoder.Close()
}

func (j Job) pod(group, image string, volumes []Volume) object {
	// The kubelet expands $(NAME) in arguments and variables, and reduces $$ to $.
	literal := strings.NewReplacer("$", "$$").Replace
	var args []string
	for _, arg := range j.Args {
		args = append(args, literal(arg.Text))
		if arg.Secret != "" {
			args[len(args)-1] += "$(" + arg.Secret + ")"
		}
	}
	args = append(args, "--slot-group="+literal(group), fmt.Sprintf("--slot-size=%d", j.SlotSize[group]))
	env := []object{}
	for _, name := range slices.Sorted(maps.Keys(j.Env)) {
		env = append(env, object{"name": name, "value": literal(j.Env[name])})
	}
	for _, name := range j.secrets() { // unlike envFrom, these keep a pod from starting without them
		from := object{"secretKeyRef": object{"name": secretName, "key": name}}
		env = append(env, object{"name": name, "valueFrom": from})
	}
	claims, mounts := []object{}, []object{}
	for i, volume := range volumes {
		name := fmt.Sprintf("data-%d", i)
		claims = append(claims, object{"name": name, "persistentVolumeClaim": object{"claimName": volume.Claim}})
		mounts = append(mounts, object{"name": name, "mountPath": volume.Path})
	}
	pod := object{"restartPolicy": "Never", "volumes": claims, "containers": []object{{
		"name": "firecube", "image": image, "command": []string{"firecube"}, "args": args,
		"env": env, "volumeMounts": mounts,
		"envFrom": []object{{"secretRef": object{"name": secretName, "optional": true}}},
	}}}
	if j.Owner != nil {
		// The image's own user cannot write another's files. An fsGroup would change the
		// group of every file on the volume, and does nothing on most shared volumes.
		pod["securityContext"] = object{"runAsUser": j.Owner.ID, "runAsGroup": j.Owner.Group}
	}
	return pod
}

// resourceName makes a DNS label, with room for a suffix and a pod's index. The checksum keeps
// apart names that differ only in what a label cannot hold.
func resourceName(name string) string {
	const longest = 44
	isForbidden := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }
	label := strings.Join(strings.FieldsFunc("firecube-"+strings.ToLower(name), isForbidden), "-")
	label = strings.TrimRight(label[:min(len(label), longest)], "-")
	return fmt.Sprintf("%s-%04x", label, uint16(crc32.ChecksumIEEE([]byte(name))))
}
