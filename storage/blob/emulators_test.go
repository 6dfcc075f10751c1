package blob

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/storage/storagetest"
)

const account, accountKey = "test", "dGVzdC1zZWNyZXQ="

// emulator is a service that the tests start on loopback when they first need it. The script .ci/services installs it.
type emulator struct {
	scheme, program string
	arguments       func(port string) []string
	// use points the driver at an address.
	use    func(t *testing.T, address string)
	create func(t *testing.T, bucket string) error

	starting sync.Once
	process  *exec.Cmd
	address  string
}

var azurite = &emulator{
	scheme: "azblob", program: "azurite-blob",
	arguments: func(port string) []string {
		return []string{
			"--blobHost", "127.0.0.1", "--blobPort", port,
			"--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "--silent",
		}
	},
	use: func(t *testing.T, address string) {
		for name, value := range map[string]string{
			"ACCOUNT": account, "KEY": accountKey, "SAS_TOKEN": "", "CONNECTION_STRING": "",
			"PROTOCOL": "http", "IS_LOCAL_EMULATOR": "true", "DOMAIN": address,
		} {
			t.Setenv("AZURE_STORAGE_"+name, value)
		}
	},
	create: func(t *testing.T, bucket string) error {
		client, err := azureClient(bucket, false)
		if err == nil {
			_, err = client.Create(t.Context(), nil)
		}
		return err
	},
}

var fakeGCS = &emulator{
	scheme: "gs", program: "fake-gcs-server",
	arguments: func(port string) []string {
		return []string{
			"-scheme", "http", "-host", "127.0.0.1", "-port", port, "-backend", "memory",
			"-public-host", "127.0.0.1:" + port, "-external-url", "http://127.0.0.1:" + port,
		}
	},
	use: func(t *testing.T, address string) { t.Setenv("STORAGE_EMULATOR_HOST", address) },
	create: func(_ *testing.T, bucket string) error {
		body := strings.NewReader(fmt.Sprintf(`{"name": %q}`, bucket))
		reply, err := http.Post("http://"+os.Getenv("STORAGE_EMULATOR_HOST")+"/storage/v1/b", "application/json", body)
		if err != nil {
			return err
		}
		return reply.Body.Close()
	},
}

func TestMain(m *testing.M) {
	m.Run()
	for _, e := range []*emulator{azurite, fakeGCS} {
		if e.process != nil {
			_ = e.process.Process.Kill()
			_ = e.process.Wait()
		}
	}
}

func onEach(t *testing.T, test func(*testing.T, *emulator)) {
	for _, e := range []*emulator{azurite, fakeGCS} {
		t.Run(e.scheme, func(t *testing.T) {
			e.start(t)
			test(t, e)
		})
	}
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func (e *emulator) start(t *testing.T) {
	if _, err := exec.LookPath(e.program); err != nil && os.Getenv("CI") == "" {
		t.Skipf("needs %s on PATH", e.program)
	}
	e.starting.Do(func() {
		address := freeAddress(t)
		process := exec.Command(e.program, e.arguments(strings.TrimPrefix(address, "127.0.0.1:"))...)
		process.Env = append(os.Environ(), "AZURITE_ACCOUNTS="+account+":"+accountKey)
		must(t, process.Start())
		e.process = process
		for end := time.Now().Add(time.Minute); time.Now().Before(end); time.Sleep(50 * time.Millisecond) {
			if connection, err := net.Dial("tcp", address); err == nil {
				e.address = address
				connection.Close()
				return
			}
		}
	})
	if e.address == "" {
		t.Fatalf("%s did not start", e.program)
	}
}

// behind points the driver at the emulator, through around.
func (e *emulator) behind(t *testing.T, around storagetest.Around) {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: e.address})
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	// The parts of an upload go to the address in Location.
	proxy.ModifyResponse = func(reply *http.Response) error {
		if location := reply.Header.Get("Location"); location != "" {
			reply.Header.Set("Location", strings.Replace(location, e.address, reply.Request.Host, 1))
		}
		return nil
	}
	e.use(t, strings.TrimPrefix(storagetest.Proxy(t, proxy, around), "http://"))
}

// newBucket makes an empty bucket, and points the driver at the emulator.
func (e *emulator) newBucket(t *testing.T) string {
	e.start(t)
	e.use(t, e.address)
	name := strings.ToLower(rand.Text())
	must(t, e.create(t, name))
	return name
}

func (e *emulator) open(t *testing.T, path string) storage.Store {
	t.Helper()
	store, err := drivers.Open(context.Background(), e.scheme+"://"+path, drivers.Config{})
	must(t, err)
	return store
}

func (e *emulator) newStore(t *testing.T, around storagetest.Around) storage.Store {
	bucket := e.newBucket(t)
	if around != nil {
		e.behind(t, around)
	}
	return e.open(t, bucket+"/cube")
}

// contents returns every object of a store, or the first failure.
func contents(t *testing.T, store storage.Store) (map[string]string, error) {
	found := map[string]string{}
	for info, err := range store.List(t.Context(), "") {
		if err != nil {
			return nil, err
		}
		data, err := store.Get(t.Context(), info.Key)
		if err != nil {
			return nil, err
		}
		found[info.Key] = string(data)
	}
	return found, nil
}

func wantAdvice(t *testing.T, err error, advice string) {
	t.Helper()
	if err == nil || storage.UnlessMissing(err) == nil || !strings.Contains(err.Error(), advice) {
		t.Errorf("got %v, want %q", err, advice)
	}
}
