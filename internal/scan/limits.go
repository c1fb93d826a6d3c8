package scan

import (
	"errors"
	"fmt"
	"sync/atomic"

	"archc/internal/text"
)

// The limits on one file on disk, with all that is nested in it. A PyTorch image has about 200,000 entries,
// nests 5 deep (each compression counts) and unpacks to about 3 times its size.
const (
	maxDepth    = 16
	maxEntries  = 5_000_000
	maxRatio    = 200
	minUnpacked = 1 << 30 // allowed whatever the ratio
	maxUnpacked = 512 << 30

	maxWindow = 1 << 28 // of a compression
)

var errTooDeep = fmt.Errorf("archives are nested more than %d deep, which is the limit", maxDepth)

// limitError says that reading stopped for want of room or budget, and not for damage.
type limitError struct{ error }

// errReported stands for a limit that has been reported already.
var errReported = limitError{errors.New("over a limit")}

func isLimit(err error) bool { return errors.As(err, new(limitError)) }

// budget is what is left of the limits.
type budget struct {
	allowed        int64
	bytes, entries atomic.Int64
	spent          atomic.Bool
}

func newBudget(size int64) *budget {
	return &budget{allowed: min(max(min(size, maxUnpacked)*maxRatio, minUnpacked), maxUnpacked)}
}

// take charges some entries and bytes. Only the first call that goes over a limit says which.
func (b *budget) take(entries, size int64) error {
	var err error
	switch {
	case b.spent.Load():
		return errReported
	case b.entries.Add(entries) > maxEntries:
		err = fmt.Errorf("it has more than %d entries, which is the limit", maxEntries)
	case size > b.allowed, b.bytes.Add(size) > b.allowed:
		err = fmt.Errorf("it unpacks to more than %s, which is the limit for a file of its size", text.Size(b.allowed))
	default:
		return nil
	}
	if b.spent.Swap(true) {
		return errReported
	}
	return limitError{err}
}
