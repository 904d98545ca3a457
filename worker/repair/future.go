package repair

import "context"

// future is a value that is being worked out in the background.
type future[T any] struct {
	done  chan struct{}
	value T
	err   error
}

func inBackground[T any](r *run, work func() (T, error)) *future[T] {
	f := &future[T]{done: make(chan struct{})}
	r.background.Go(func() {
		defer close(f.done)
		f.value, f.err = work()
	})
	return f
}

func (f *future[T]) wait(ctx context.Context) (value T, err error) {
	select {
	case <-f.done:
		return f.value, f.err
	case <-ctx.Done():
		return value, ctx.Err()
	}
}

// peek returns the zero value if the work is still going on.
func (f *future[T]) peek() (value T, err error) {
	select {
	case <-f.done:
		return f.value, f.err
	default:
		return value, nil
	}
}
