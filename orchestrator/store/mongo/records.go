package mongo

import (
	"context"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/fixpoint-agent/fixpoint/orchestrator/store"
	"github.com/fixpoint-agent/fixpoint/pkg/incident"
)

// incidentDocument is what is read back. The checkpoint shares the record's document, because that
// is the only way to fence it without a transaction.
type incidentDocument struct {
	ID         string       `bson:"_id"`
	Record     store.Record `bson:"record"`
	Checkpoint []byte       `bson:"checkpoint"`
}

// fields returns a record's document: what it has, and what it must lack to stay out of the sparse indexes.
func fields(r store.Record) (set, unset bson.M) {
	set = bson.M{"version": r.Version, "key": r.Incident.Key, "ordinal": r.Ordinal, "status": r.Incident.Status, "record": r}
	unset = bson.M{}
	optional := func(name string, value any, present bool) {
		if present {
			set[name] = value
		} else {
			unset[name] = true
		}
	}
	optional("active_key", r.ActiveKey(), r.ActiveKey() != nil)
	optional("deadline", r.Deadline, !r.Deadline.IsZero())
	optional("comment_at", r.Comment.DueAt, !r.Comment.DueAt.IsZero())
	return set, unset
}

func keyTaken(err error) error {
	if mongo.IsDuplicateKeyError(err) {
		return store.ErrKeyTaken
	}
	return err
}

// Insert implements store.Records.
func (s *Store) Insert(ctx context.Context, record store.Record) error {
	document, _ := fields(record)
	document["_id"] = record.Incident.ID
	_, err := s.incidents.InsertOne(ctx, document)
	return keyTaken(err)
}

// Get implements store.Records.
func (s *Store) Get(ctx context.Context, id string) (store.Record, error) {
	found, err := one[incidentDocument](ctx, s.incidents, bson.M{"_id": id}, options.FindOne().SetProjection(bson.M{"record": 1}))
	return found.Record, err
}

// Swap implements store.Records.
func (s *Store) Swap(ctx context.Context, record store.Record, checkpoint store.CheckpointChange) error {
	set, unset := fields(record)
	if checkpoint.Replace && len(checkpoint.Data) == 0 {
		unset["checkpoint"] = true
	} else if checkpoint.Replace {
		set["checkpoint"] = checkpoint.Data
	}
	result, err := s.incidents.UpdateOne(ctx,
		bson.M{"_id": record.Incident.ID, "version": record.Version - 1}, bson.M{"$set": set, "$unset": unset})
	if err == nil && result.MatchedCount == 0 {
		return store.ErrStale
	}
	return keyTaken(err)
}

// Latest implements store.Index.
func (s *Store) Latest(ctx context.Context, key string) (store.Record, error) {
	found, err := one[incidentDocument](ctx, s.incidents, bson.M{"key": key},
		options.FindOne().SetSort(bson.M{"ordinal": -1}).SetProjection(bson.M{"record": 1}))
	return found.Record, err
}

// List implements store.Index.
func (s *Store) List(ctx context.Context, query store.Query) ([]incident.Incident, error) {
	filter := bson.M{}
	how := options.Find().SetSort(bson.M{"_id": -1}).SetLimit(int64(query.Limit)).SetProjection(bson.M{"record.incident": 1})
	if query.Status != "" {
		filter["status"] = query.Status
		// Left to itself, the planner may settle on _id, which is a scan when the status is rare.
		how.SetHint(ascending("status", "_id"))
	}
	if query.Before != "" {
		filter["_id"] = bson.M{"$lt": query.Before}
	}
	return many(ctx, s.incidents, filter, how, func(found incidentDocument) incident.Incident { return found.Record.Incident })
}

// Waiting implements store.Index.
func (s *Store) Waiting(ctx context.Context) ([]string, error) {
	return many(ctx, s.incidents, bson.M{"status": incident.Queued, "deadline": bson.M{"$exists": false}},
		options.Find().SetSort(ascending("_id")).SetHint(ascending("status", "_id")).SetProjection(bson.M{"_id": 1}),
		func(found incidentDocument) string { return found.ID })
}

// Tasks implements store.Index.
func (s *Store) Tasks(ctx context.Context, kind store.TaskKind, limit int) ([]store.Task, error) {
	collection, field := s.incidents, "deadline"
	switch kind {
	case store.TaskTrigger:
		collection, field = s.triggers, "check_at"
	case store.TaskComment:
		field = "comment_at"
	}
	type taskDocument struct {
		ID string    `bson:"_id"`
		At time.Time `bson:"at"`
	}
	return many(ctx, collection, bson.M{field: bson.M{"$exists": true}},
		options.Find().SetSort(ascending(field)).SetLimit(int64(limit)).SetProjection(bson.M{"at": "$" + field}),
		func(found taskDocument) store.Task { return store.Task(found) })
}
