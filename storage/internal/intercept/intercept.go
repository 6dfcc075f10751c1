// Package intercept passes every operation on a store through one function, so
// that a wrapper which treats them alike need not list them.
package intercept

import (
	"context"
	"io"
	"iter"

	"github.com/firecube/firecube/storage"
)

// Operation is one call on a store, or on a writer or object of it.
type Operation struct {
	// Name is the method's, such as "Get" or "Writer.Put".
	Name string
	// Key is the key, folder or run that the call names.
	Key string
	// From is the source of a move.
	From string
	// Old is what a Replace expects the key to hold.
	Old []byte
	// Content produces the object that the call stores, if it stores one.
	Content func(io.Writer) error
	// Read and Written count bytes, once the call has been made.
	Read, Written int64
}

// Store runs each operation through Around, which makes the call or does not.
type Store struct {
	Inner  storage.Store
	Around func(operation *Operation, call func() error) error
}

func (s Store) do(name, key string, call func() error) error {
	return s.Around(&Operation{Name: name, Key: key}, call)
}

func (s Store) write(operation Operation, data []byte, call func() error) error {
	operation.Written = int64(len(data))
	operation.Content = func(out io.Writer) error {
		_, err := out.Write(data)
		return err
	}
	return s.Around(&operation, call)
}

func (s Store) URI() string { return s.Inner.URI() }

func (s Store) Get(ctx context.Context, key string) (data []byte, err error) {
	operation := Operation{Name: "Get", Key: key}
	err = s.Around(&operation, func() (err error) {
		data, err = s.Inner.Get(ctx, key)
		operation.Read = int64(len(data))
		return err
	})
	if err != nil {
		return nil, err
	}
	return data, nil
}

func (s Store) Open(ctx context.Context, key string) (storage.Object, error) {
	var opened storage.Object
	err := s.do("Open", key, func() (err error) {
		opened, err = s.Inner.Open(ctx, key)
		return err
	})
	if err != nil {
		if opened != nil {
			opened.Close()
		}
		return nil, err
	}
	return object{opened, s, key}, nil
}

type object struct {
	storage.Object
	store Store
	key   string
}

func (o object) ReadAt(data []byte, offset int64) (n int, err error) {
	operation := Operation{Name: "ReadAt", Key: o.key}
	err = o.store.Around(&operation, func() (err error) {
		n, err = o.Object.ReadAt(data, offset)
		operation.Read = int64(n)
		return err
	})
	return n, err
}

func (s Store) Stat(ctx context.Context, key string) (info storage.Info, err error) {
	err = s.do("Stat", key, func() (err error) {
		info, err = s.Inner.Stat(ctx, key)
		return err
	})
	return info, err
}

func (s Store) List(ctx context.Context, folder string) iter.Seq2[storage.Info, error] {
	return func(yield func(storage.Info, error) bool) {
		wanted := true
		err := s.do("List", folder, func() error {
			for info, err := range s.Inner.List(ctx, folder) {
				if err != nil {
					return err
				}
				if wanted = yield(info, nil); !wanted {
					break
				}
			}
			return nil
		})
		if err != nil && wanted {
			yield(storage.Info{}, err)
		}
	}
}

func (s Store) Folders(ctx context.Context, folder string) (names []string, err error) {
	err = s.do("Folders", folder, func() (err error) {
		names, err = s.Inner.Folders(ctx, folder)
		return err
	})
	return names, err
}

func (s Store) Create(ctx context.Context, key string, data []byte) error {
	return s.write(Operation{Name: "Create", Key: key}, data, func() error { return s.Inner.Create(ctx, key, data) })
}

func (s Store) Put(ctx context.Context, key string, data []byte) error {
	return s.write(Operation{Name: "Put", Key: key}, data, func() error { return s.Inner.Put(ctx, key, data) })
}

func (s Store) Replace(ctx context.Context, key string, old, data []byte) error {
	operation := Operation{Name: "Replace", Key: key, Old: old}
	return s.write(operation, data, func() error { return s.Inner.Replace(ctx, key, old, data) })
}

func (s Store) Delete(ctx context.Context, key string) error {
	return s.do("Delete", key, func() error { return s.Inner.Delete(ctx, key) })
}

func (s Store) Revoke(ctx context.Context, run string) error {
	return s.do("Revoke", run, func() error { return s.Inner.Revoke(ctx, run) })
}

func (s Store) Writer(ctx context.Context, run string, held func() error) (storage.Writer, error) {
	var inner storage.Writer
	err := s.do("Writer", run, func() (err error) {
		inner, err = s.Inner.Writer(ctx, run, held)
		return err
	})
	if err != nil {
		return nil, err
	}
	return writer{inner, s}, nil
}

type writer struct {
	storage.Writer
	store Store
}

func (w writer) Put(ctx context.Context, key string, data []byte) error {
	operation := Operation{Name: "Writer.Put", Key: key}
	return w.store.write(operation, data, func() error { return w.Writer.Put(ctx, key, data) })
}

func (w writer) Stream(ctx context.Context, key string, write func(io.Writer) error) error {
	operation := Operation{Name: "Writer.Stream", Key: key, Content: write}
	return w.store.Around(&operation, func() error {
		return w.Writer.Stream(ctx, key, func(out io.Writer) error { return write(tally{out, &operation.Written}) })
	})
}

type tally struct {
	out   io.Writer
	total *int64
}

func (t tally) Write(data []byte) (int, error) {
	n, err := t.out.Write(data)
	*t.total += int64(n)
	return n, err
}

func (w writer) Move(ctx context.Context, from, to string) error {
	operation := Operation{Name: "Writer.Move", Key: to, From: from}
	return w.store.Around(&operation, func() error { return w.Writer.Move(ctx, from, to) })
}

func (w writer) Delete(ctx context.Context, key string) error {
	return w.store.do("Writer.Delete", key, func() error { return w.Writer.Delete(ctx, key) })
}

func (w writer) Flush(ctx context.Context) error {
	return w.store.do("Writer.Flush", "", func() error { return w.Writer.Flush(ctx) })
}
