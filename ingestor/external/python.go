package external

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const pythonVariable = "FIRECUBE_PYTHON"

//go:embed python/pyproject.toml python/README.md python/firecube_sdk/*.py python/firecube_sdk/py.typed
var pythonFiles embed.FS

//go:embed python/entry_points.py
var listEntryPoints string

// PythonSDK is the source of the Python SDK, as a project that pip can install.
func PythonSDK() fs.FS {
	sdk, _ := fs.Sub(pythonFiles, "python") // the name is valid
	return sdk
}

// findPython returns the interpreter of the active environment, or "".
func findPython() string {
	if chosen := os.Getenv(pythonVariable); chosen != "" {
		program, err := exec.LookPath(chosen)
		if err != nil {
			slog.Warn("Python plugins are not available: "+pythonVariable+" names no interpreter",
				"reason", err.Error())
			return ""
		}
		program, _ = filepath.Abs(program)
		return program
	}
	var folders []string
	if venv := os.Getenv("VIRTUAL_ENV"); filepath.IsAbs(venv) {
		folders = []string{filepath.Join(venv, "bin"), filepath.Join(venv, "Scripts")}
	}
	for _, folder := range append(folders, searchPath("PATH")...) {
		for _, name := range []string{"python3", "python"} {
			if program, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
				return program
			}
		}
	}
	return ""
}

func findEntryPoints() []Found {
	python := findPython()
	if python == "" {
		return nil
	}
	key := fmt.Sprint("entry points", python, listEntryPoints)
	for _, variable := range []string{"PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "PYTHONNOUSERSITE"} {
		key += "\n" + os.Getenv(variable)
	}
	var all []Found
	if readCache(key, &all) {
		return all
	}
	environment, err := askPython(python)
	if err != nil {
		slog.Warn("Python plugins are not available; name another interpreter in "+pythonVariable,
			"python", python, "reason", err.Error())
		return nil
	}
	// What a shim, such as pyenv's, starts depends on more than the key holds.
	if sameFile(python, environment.Executable) {
		writeCache(key, environment.Plugins, append(environment.Watched, python))
	}
	return environment.Plugins
}

type pythonEnvironment struct {
	Executable string   `json:"executable"`
	Watched    []string `json:"watched"`
	Plugins    []Found  `json:"plugins"`
}

func askPython(python string) (environment pythonEnvironment, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, python, "-c", listEntryPoints)
	command.Env, command.WaitDelay = pythonVariables(), grace
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%w: %s", err, bytes.TrimSpace(exit.Stderr))
	}
	if err != nil {
		return environment, err
	}
	output = bytes.TrimSpace(output)
	err = json.Unmarshal(output[bytes.LastIndexByte(output, '\n')+1:], &environment) // sitecustomize may print
	return environment, err
}

func pythonVariables(firstOnPath ...string) []string {
	path := strings.Join(append(firstOnPath, searchPath("PYTHONPATH")...), string(filepath.ListSeparator))
	return append(os.Environ(), "PYTHONPATH="+path)
}

// pythonCommand gives the plugin this binary's copy of the SDK, so that it needs
// none installed and cannot have one of another protocol.
func pythonCommand(found Found) (*exec.Cmd, func(), error) {
	folder, err := os.MkdirTemp("", "firecube-sdk-")
	if err != nil {
		return nil, nil, err
	}
	cleanUp := func() { _ = os.RemoveAll(folder) }
	if err := os.CopyFS(folder, PythonSDK()); err != nil {
		cleanUp()
		return nil, nil, err
	}
	// With -c, Python would import from the working directory.
	const serve = "import sys; sys.path[:] = filter(None, sys.path); " +
		"from firecube_sdk.server import main; main(sys.argv[1])"
	command := exec.Command(found.Program, "-c", serve, found.EntryPoint)
	command.Env = pythonVariables(folder)
	return command, cleanUp, nil
}
