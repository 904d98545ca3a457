package store

import (
	"context"
	"errors"
	"time"

	"github.com/fixpoint-agent/fixpoint/pkg/incident"
)

// Record is an incident and the bookkeeping that has to change together with it.
type Record struct {
	Incident incident.Incident `json:"incident"`
	// Version rises by one with each write.
	Version int64 `json:"version"`
	// Ordinal counts the incidents that have had this key. It is unique, so that of two callers who
	// saw the same history only one can add to it.
	Ordinal int64 `json:"ordinal"`
	// Answered is the time, on the source's clock, up to which requests for this key are dealt with.
	Answered time.Time `json:"answered"`

	// Deadline is when a running incident's lease expires, or a queued one's retry delay ends.
	Deadline time.Time `json:"deadline,omitzero"`
	Lease    Lease     `json:"lease"`
	// Finished and Released are the fences of the last calls of each kind, by which a repeat is known.
	Finished int64 `json:"finished"`
	Released int64 `json:"released"`
	// Report is the fence under which the latest run's report is stored, or zero if it has none.
	Report int64 `json:"report"`

	// Tail holds the newest events, so that they are numbered and fenced in the same write as the
	// record. They are copied out with PutEvents before others take their place.
	Tail []incident.Event `json:"tail"`

	Comment Comment `json:"comment"`
}

// Lease is the latest lease on an incident.
type Lease struct {
	Fence int64  `json:"fence"`
	Nonce string `json:"nonce"`
	// Events counts the events received under this fence.
	Events int `json:"events"`
}

// Comment is the state of an incident's status comment.
type Comment struct {
	// ID is zero until GitHub is known to have the comment.
	ID int64 `json:"id"`
	// Nonce makes the hidden marker one that nobody can post first.
	Nonce string `json:"nonce"`
	// Creates counts the times that a writer set out to create the comment with this nonce.
	Creates int `json:"creates"`
	// Claim is set while an orchestrator writes the comment. It lapses at DueAt.
	Claim string `json:"claim"`
	// DueAt is when to write the comment next, and zero while it is up to date.
	DueAt    time.Time `json:"due_at,omitzero"`
	Failures int       `json:"failures"`
}

// Trigger is a request for an incident, reduced to what the incident needs.
type Trigger struct {
	// ID is the same for every copy of one request.
	ID string `json:"id"`
	// Incident has the fields that the source knows.
	Incident incident.Incident `json:"incident"`
	// At is when the request was made, on the source's clock. Others up to Through repeat it.
	At      time.Time `json:"at"`
	Through time.Time `json:"through"`
	// CheckAt is when to ask next whether the sender may make the request.
	CheckAt  time.Time `json:"check_at"`
	Failures int       `json:"failures"`
}

// ActiveKey returns the key that a store must keep unique, or nil once the incident has ended.
func (r Record) ActiveKey() *string {
	if !r.Incident.Status.Active() {
		return nil
	}
	return &r.Incident.Key
}

// Now returns the time at the precision that every store keeps.
func Now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// ErrUnchanged is what a change returns to Modify when there is nothing to write.
var ErrUnchanged = errors.New("unchanged")

// Modify applies change to a record by compare-and-swap, afresh whenever another writer came first.
// It returns the record as stored.
func Modify(ctx context.Context, records Records, id string, change func(*Record, *CheckpointChange) error) (Record, error) {
	for {
		record, err := records.Get(ctx, id)
		if err != nil {
			return Record{}, err
		}
		var checkpoint CheckpointChange
		if err := change(&record, &checkpoint); errors.Is(err, ErrUnchanged) {
			return record, nil
		} else if err != nil {
			return Record{}, err
		}
		record.Version++
		if err := records.Swap(ctx, record, checkpoint); !errors.Is(err, ErrStale) {
			return record, err
		}
	}
}
