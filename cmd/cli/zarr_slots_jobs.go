package cli

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/firecube/firecube/cmd/cli/internal/jobs"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/config"
	"github.com/firecube/firecube/ingestor/pipeline"
	"github.com/firecube/firecube/ingestor/telemetry"
	"github.com/firecube/firecube/storage/drivers"
)

// The formats of `zarr slots` that are scripts for a scheduler.
const (
	slurmFormat      = "slurm"
	kubernetesFormat = "kubernetes"
)

// jobFlags are what those scripts need beyond the run's flags.
type jobFlags struct {
	image   string
	volumes []string
}

func addJobFlags(cmd *cobra.Command) *jobFlags {
	f := &jobFlags{}
	cmd.Flags().StringVar(&f.image, "image", "", "for --format kubernetes: the `IMAGE` that holds firecube")
	cmd.Flags().StringArrayVar(&f.volumes, "volume", nil,
		"for --format kubernetes: a PersistentVolumeClaim to mount, as `CLAIM:PATH` (repeatable)")
	return f
}

// print writes the script that runs the request on each of a job's ranges.
func (f *jobFlags) print(
	cmd *cobra.Command, format string, request engine.Request, options map[string]any, job jobs.Job,
) error {
	if !hasInputs(request) {
		return usagef("--format %s needs the workers' inputs; give them with -i", format)
	}
	args, err := workerArgs(request, options)
	if err != nil {
		return err
	}
	job.Name, job.Args, job.Env = request.Labels().Product, args, storageEnv(request.Storage)
	if format == slurmFormat {
		program, err := os.Executable()
		if err != nil {
			return err
		}
		return job.Slurm(cmd.OutOrStdout(), program)
	}
	if f.image == "" {
		return usagef("--format kubernetes needs --image")
	}
	var volumes []jobs.Volume
	for _, volume := range f.volumes {
		claim, path, _ := strings.Cut(volume, ":")
		if claim == "" || !strings.HasPrefix(path, "/") {
			return usagef("--volume %s: want CLAIM:PATH, with an absolute path", volume)
		}
		volumes = append(volumes, jobs.Volume{Claim: claim, Path: path})
	}
	if target, err := drivers.Parse(request.Store.URI()); err == nil && target.Type == drivers.Local {
		if job.Owner, err = jobs.OwnerOf(target.Path); err != nil {
			return err
		}
	}
	return job.Kubernetes(cmd.OutOrStdout(), f.image, volumes)
}

// workerOptions are those given, and the config file's for the product and for each plugin that they name.
func workerOptions(c *config.Config, flags *runFlags, product string) (map[string]any, error) {
	options, err := flags.values(c.Plugins[product])
	if err != nil {
		return nil, err
	}
	spec, err := pipeline.FromOptions(product, options)
	for _, step := range slices.Concat(spec.Transforms, spec.Hooks, spec.Monitors) {
		for key, value := range c.Plugins[step.Name] {
			if _, given := step.Params[key]; !given {
				options[step.Name+"."+key] = value
			}
		}
	}
	return options, err
}

// workerArgs repeats the request for a worker that starts elsewhere, with no config file.
func workerArgs(request engine.Request, options map[string]any) ([]jobs.Arg, error) {
	args := []jobs.Arg{
		{Text: "ingest"}, {Text: request.Plugin.Name}, {Text: "--resume"},
		{Text: "--target=" + request.Store.URI()}, {Text: "--write-mode=" + request.WriteMode},
	}
	if request.Name != "" {
		args = append(args, jobs.Arg{Text: "--product-name=" + request.Name})
	}
	for i, input := range request.Inputs {
		location, err := drivers.Parse(input)
		if err == nil && !strings.Contains(input, "://") && !findsOwnItems(request) {
			input = location.Path
		}
		signed := drivers.Location{Type: drivers.Type(input)}.IsURL() && strings.ContainsAny(input, "?@")
		secret := signed || telemetry.HoldsSecret(input)
		args = append(args, argument("--input-data=", input, secret, fmt.Sprintf("INPUT_%d", i+1)))
	}
	for _, filter := range request.Filters {
		args = append(args, jobs.Arg{Text: "--input-filters=" + filter})
	}
	for _, key := range slices.Sorted(maps.Keys(options)) {
		text, typed := options[key].(string)
		if !typed {
			encoded, err := json.Marshal(options[key])
			if err != nil {
				return nil, err
			}
			text = string(encoded)
		}
		args = append(args, argument("--option="+key+"=", text, telemetry.HoldsSecret(text), "OPTION_"+key))
	}
	return args, nil
}

// argument leaves a secret value to the variable FIRECUBE_NAME.
func argument(flag, value string, secret bool, name string) jobs.Arg {
	if !secret {
		return jobs.Arg{Text: flag + value}
	}
	return jobs.Arg{Text: flag, Secret: "FIRECUBE_" + strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return '_'
		}
		return unicode.ToUpper(r)
	}, name)}
}

// storageEnv passes on the settings that are no secrets.
func storageEnv(config drivers.Config) map[string]string {
	config = withAWSVariables(config) // a pod inherits nothing, and with no endpoint would send its keys to Amazon
	env := map[string]string{"FIRECUBE_S3_ENCRYPTION": config.Encryption, "FIRECUBE_S3_KMS_KEY_ID": config.KMSKeyID}
	addBucketEnv(env, "FIRECUBE_", config)
	if config.Inputs != nil {
		addBucketEnv(env, "FIRECUBE_INPUT_", *config.Inputs)
	}
	maps.DeleteFunc(env, func(_, value string) bool { return value == "" || strings.Contains(value, "@") })
	return env
}

func addBucketEnv(env map[string]string, prefix string, config drivers.Config) {
	env[prefix+"ENDPOINT_URL"], env[prefix+"REGION"] = config.Endpoint, config.Region
	env[prefix+"S3_PROFILE"] = config.Profile
	if config.PathStyle != nil {
		env[prefix+"PATH_STYLE"] = strconv.FormatBool(*config.PathStyle)
	}
	if config.Anonymous {
		env[prefix+"S3_ANONYMOUS"] = "true"
	}
	if config.RequesterPays {
		env[prefix+"S3_REQUESTER_PAYS"] = "true"
	}
}
