// Package serve turns a plugin into an executable that firecube finds and runs.
// It links neither the engine nor a storage driver.
//
//	import _ "example.org/team/radar" // registers the plugin "radar"
//
//	func main() { serve.Main() } // built as firecube-plugin-radar
package serve

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/external/internal/wire"
	"github.com/firecube/firecube/ingestor/host"
)

// Main serves the registered plugin that firecube asks for, and exits. From its
// start, what the program prints goes to firecube's log.
func Main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func run() error {
	if os.Getenv(wire.VersionVariable) == "" {
		return errors.New("this is a firecube plugin: put it on PATH or FIRECUBE_PLUGIN_PATH, " +
			"and see `firecube plugins list`")
	}
	name := os.Getenv(wire.NameVariable)
	plugin, found := ingestor.Lookup(name)
	if !found {
		var names []string
		for _, other := range ingestor.Plugins() {
			names = append(names, other.Name)
		}
		return fmt.Errorf("the executable's name promises a plugin '%s', which it does not register%s",
			name, ingestor.DidYouMean(name, names))
	}
	in, out, err := takeStandardStreams()
	if err != nil {
		return err
	}
	signal.Ignore(os.Interrupt) // the host gets it too, and decides how the run ends
	if _, err := io.WriteString(out, "\n"+wire.Greeting+strconv.Itoa(wire.Version)+"\n"); err != nil {
		return err
	}
	// Never touched, this takes no memory, and keeps a small heap from being collected many times a second.
	defer runtime.KeepAlive(make([]byte, 32<<20))
	lifetime, cancel := context.WithCancel(context.Background())
	defer cancel()
	instance := plugin.New()
	s := &server{plugin: plugin, instance: instance, can: host.AbilitiesOf(instance), lifetime: lifetime}
	s.conn = wire.NewConn(bufio.NewReader(in), out, s.handle)
	s.conn.AcceptMemory()
	s.conn.Run(func(cause error) error {
		if !errors.Is(cause, io.EOF) {
			err = cause
		}
		return errors.New("firecube has gone")
	})
	return err
}

// server answers the host for one instance of a plugin.
type server struct {
	plugin   ingestor.Plugin
	instance any
	can      *host.Abilities
	conn     *wire.Conn
	lifetime context.Context

	// The host sets these before it makes calls that read them.
	settings map[string]any
	started  wire.Params

	spans  atomic.Int64
	mutex  sync.Mutex
	recent []itemWrites
}
