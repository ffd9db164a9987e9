package clusters

import "sync"

// loan lends one cluster to one suite at a time: starting a second takes longer than waiting.
type loan[T interface{ Stop() }] struct {
	sync.Mutex
	cluster T
	running bool
	// failure is why it would not start, which no later suite has to wait for again.
	failure error
}

// borrow returns the cluster once no other suite has it. After an error there is nothing to give back.
func (l *loan[T]) borrow(start func() (T, error)) (T, error) {
	if l.Lock(); !l.running && l.failure == nil {
		l.cluster, l.failure = start()
		l.running = l.failure == nil
	}
	if l.failure != nil {
		defer l.Unlock()
	}
	return l.cluster, l.failure
}

// giveBack stops a cluster that is not sound.
func (l *loan[T]) giveBack(sound bool) {
	defer l.Unlock()
	if !sound {
		l.close()
	}
}

func (l *loan[T]) close() {
	if l.running {
		l.cluster.Stop()
	}
	l.running = false
}
