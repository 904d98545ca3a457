// Package store describes what the orchestrator keeps. Its subpackages keep it in SQLite and MongoDB.
//
// A store knows no lifecycle rules. Each of its writes is atomic, and durable once it returns.
package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/pkg/workerapi"
)

// SchemaVersion rises whenever an older program could no longer use the data.
const SchemaVersion = 1

var (
	// ErrNotFound means that nothing is stored under that name.
	ErrNotFound = errors.New("not found")
	// ErrStale means that the record has been written since it was read.
	ErrStale = errors.New("the record has changed")
	// ErrKeyTaken means that another incident with the same key is active, or has the same ordinal.
	ErrKeyTaken = errors.New("another incident is active for the same cause")
)

// CheckSchema refuses data that a later version of the program wrote.
func CheckSchema(found int) error {
	if found > SchemaVersion {
		return fmt.Errorf("the data has schema version %d and this Fixpoint reads up to %d: upgrade Fixpoint", found, SchemaVersion)
	}
	return nil
}

// Store is everything that a database provides.
type Store interface {
	Records
	Index
	Attachments
	Triggers
	Ledgers
	Ping(ctx context.Context) error
	Close() error
}

// Records holds one record for each incident.
type Records interface {
	// Insert adds a record, or returns ErrKeyTaken.
	Insert(ctx context.Context, record Record) error
	Get(ctx context.Context, id string) (Record, error)
	// Swap replaces the record whose version is one less than this one's, and changes its checkpoint
	// in the same step. It returns ErrStale or ErrKeyTaken if it wrote nothing.
	Swap(ctx context.Context, record Record, checkpoint CheckpointChange) error
}

// CheckpointChange says what becomes of an incident's checkpoint. Its zero value leaves it alone.
type CheckpointChange struct {
	Replace bool
	// Data is the new checkpoint, or empty for none.
	Data []byte
}

// Index finds records and work without a scan.
type Index interface {
	// Latest returns the incident with the highest ordinal for a key.
	Latest(ctx context.Context, key string) (Record, error)
	// List returns incidents, newest first.
	List(ctx context.Context, query Query) ([]incident.Incident, error)
	// Waiting returns the ids of queued incidents that are not sitting out a delay, oldest first.
	Waiting(ctx context.Context) ([]string, error)
	// Tasks returns the earliest tasks of one kind, whether or not they are due yet.
	Tasks(ctx context.Context, kind TaskKind, limit int) ([]Task, error)
}

// Query selects a page of incidents.
type Query struct {
	// Status and Before, an incident's id, are optional.
	Status incident.Status
	Before string
	Limit  int
}

// TaskKind names one background loop's work.
type TaskKind string

// The kinds of task.
const (
	TaskTrigger   TaskKind = "trigger"   // a trigger's CheckAt
	TaskReconcile TaskKind = "reconcile" // a record's Deadline
	TaskComment   TaskKind = "comment"   // a record's Comment.DueAt
)

// Task is the id of a trigger or incident, and when it needs attention.
type Task struct {
	ID string
	At time.Time
}

// Attachments holds what is too large to read with every record.
type Attachments interface {
	// Checkpoint returns nil if the incident has none.
	Checkpoint(ctx context.Context, id string) ([]byte, error)
	// PutEvents stores those events whose numbers are not stored yet.
	PutEvents(ctx context.Context, id string, events []incident.Event) error
	// Events returns the events numbered above after, in order.
	Events(ctx context.Context, id string, after int64, limit int) ([]incident.Event, error)
	// PutReport stores the report written under one fence, unless there is one already.
	PutReport(ctx context.Context, id string, fence int64, report workerapi.Report) error
	Report(ctx context.Context, id string, fence int64) (workerapi.Report, error)
}

// Triggers holds the deliveries that are acknowledged but not yet authorised.
type Triggers interface {
	// PutTrigger stores a trigger, unless its id is stored already.
	PutTrigger(ctx context.Context, trigger Trigger) error
	Trigger(ctx context.Context, id string) (Trigger, error)
	// UpdateTrigger replaces a trigger, if it is still stored.
	UpdateTrigger(ctx context.Context, trigger Trigger) error
	DeleteTrigger(ctx context.Context, id string) error
}
