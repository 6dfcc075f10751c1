package source

import "sync"

// table is a map that is safe for concurrent use.
type table[V any] struct{ values sync.Map }

func (t *table[V]) set(key string, value V) { t.values.Store(key, value) }

func (t *table[V]) get(key string) (V, bool) {
	found, ok := t.values.Load(key)
	value, _ := found.(V)
	return value, ok
}

// ensure returns the key's value, which becomes fresh if there is none.
func (t *table[V]) ensure(key string, fresh V) V {
	value, _ := t.values.LoadOrStore(key, fresh)
	return value.(V)
}

// memo makes each key's value once, however many callers ask at a time. It forgets failures.
type memo[V any] struct{ table[func() (V, error)] }

func (m *memo[V]) get(key string, create func() (V, error)) (V, error) {
	value, err := m.ensure(key, sync.OnceValues(create))()
	if err != nil {
		m.values.Delete(key)
	}
	return value, err
}

// drain forgets all values, and passes each to done.
func (m *memo[V]) drain(done func(V)) {
	for key, create := range m.values.Range {
		m.values.Delete(key)
		if value, err := create.(func() (V, error))(); err == nil {
			done(value)
		}
	}
}
