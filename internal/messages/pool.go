package messages

import (
	"math/bits"
	"sync"

	"google.golang.org/grpc/mem"
)

// Allocator returns a buffer for the body of a message, which Encode then fills.
type Allocator func(size int) mem.Buffer

var bodies pool

// Pooled is the Allocator of bodies that are reused once they have been freed.
func Pooled(size int) mem.Buffer { return mem.NewBuffer(bodies.Get(size), &bodies) }

// pool recycles the bodies of messages. Unlike gRPC's own pool it does not clear
// them, since encoding writes every byte.
type pool struct{ bySize [23]sync.Pool } // by power of two, up to 4 MiB

func (p *pool) Get(length int) *[]byte {
	class := bits.Len(uint(length))
	if class >= len(p.bySize) {
		return new(make([]byte, length))
	}
	if buffer, ok := p.bySize[class].Get().(*[]byte); ok {
		*buffer = (*buffer)[:length]
		return buffer
	}
	return new(make([]byte, length, 1<<class))
}

func (p *pool) Put(buffer *[]byte) {
	if class := bits.Len(uint(cap(*buffer))) - 1; class < len(p.bySize) {
		p.bySize[class].Put(buffer)
	}
}
