package mongo

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/fixpoint-agent/fixpoint/orchestrator/store"
)

type triggerDocument struct {
	ID      string        `bson:"_id"`
	Trigger store.Trigger `bson:",inline"`
}

// PutTrigger implements store.Triggers.
func (s *Store) PutTrigger(ctx context.Context, trigger store.Trigger) error {
	return addOnce(ctx, s.triggers, triggerDocument{ID: trigger.ID, Trigger: trigger})
}

// Trigger implements store.Triggers.
func (s *Store) Trigger(ctx context.Context, id string) (store.Trigger, error) {
	found, err := one[triggerDocument](ctx, s.triggers, bson.M{"_id": id}, options.FindOne())
	return found.Trigger, err
}

// UpdateTrigger implements store.Triggers.
func (s *Store) UpdateTrigger(ctx context.Context, trigger store.Trigger) error {
	_, err := s.triggers.ReplaceOne(ctx, bson.M{"_id": trigger.ID}, triggerDocument{ID: trigger.ID, Trigger: trigger})
	return err
}

// DeleteTrigger implements store.Triggers.
func (s *Store) DeleteTrigger(ctx context.Context, id string) error {
	_, err := s.triggers.DeleteOne(ctx, bson.M{"_id": id})
	return err
}
