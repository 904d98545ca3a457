package mongo

import (
	"context"
	"errors"
	"fmt"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/fixpoint-agent/fixpoint/orchestrator/store"
	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/pkg/workerapi"
)

type eventDocument struct {
	Incident string         `bson:"incident"`
	Event    incident.Event `bson:",inline"`
}

type reportDocument struct {
	ID     string           `bson:"_id"`
	Report workerapi.Report `bson:",inline"`
}

func reportID(id string, fence int64) string { return fmt.Sprintf("%s/%d", id, fence) }

// Checkpoint implements store.Attachments.
func (s *Store) Checkpoint(ctx context.Context, id string) ([]byte, error) {
	found, err := one[incidentDocument](ctx, s.incidents, bson.M{"_id": id}, options.FindOne().SetProjection(bson.M{"checkpoint": 1}))
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	return found.Checkpoint, err
}

// PutEvents implements store.Attachments.
func (s *Store) PutEvents(ctx context.Context, id string, events []incident.Event) error {
	if len(events) == 0 {
		return nil
	}
	documents := make([]any, len(events))
	for i, event := range events {
		documents[i] = eventDocument{Incident: id, Event: event}
	}
	return addOnce(ctx, s.events, documents...)
}

// Events implements store.Attachments.
func (s *Store) Events(ctx context.Context, id string, after int64, limit int) ([]incident.Event, error) {
	return many(ctx, s.events, bson.M{"incident": id, "seq": bson.M{"$gt": after}},
		options.Find().SetSort(ascending("seq")).SetLimit(int64(limit)),
		func(found eventDocument) incident.Event { return found.Event })
}

// PutReport implements store.Attachments.
func (s *Store) PutReport(ctx context.Context, id string, fence int64, report workerapi.Report) error {
	return addOnce(ctx, s.reports, reportDocument{ID: reportID(id, fence), Report: report})
}

// Report implements store.Attachments.
func (s *Store) Report(ctx context.Context, id string, fence int64) (workerapi.Report, error) {
	found, err := one[reportDocument](ctx, s.reports, bson.M{"_id": reportID(id, fence)}, options.FindOne())
	return found.Report, err
}
