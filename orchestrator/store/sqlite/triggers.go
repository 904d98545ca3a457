package sqlite

import (
	"context"

	"github.com/fixpoint-agent/fixpoint/orchestrator/store"
)

// PutTrigger implements store.Triggers.
func (s *Store) PutTrigger(ctx context.Context, trigger store.Trigger) error {
	return s.exec(ctx, `INSERT INTO triggers VALUES (?, ?, ?) ON CONFLICT DO NOTHING`,
		trigger.ID, trigger.CheckAt.UnixMilli(), asJSON{trigger})
}

// Trigger implements store.Triggers.
func (s *Store) Trigger(ctx context.Context, id string) (store.Trigger, error) {
	return one[store.Trigger](ctx, s.reader, `SELECT request FROM triggers WHERE id = ?`, id)
}

// UpdateTrigger implements store.Triggers.
func (s *Store) UpdateTrigger(ctx context.Context, trigger store.Trigger) error {
	return s.exec(ctx, `UPDATE triggers SET check_at = ?, request = ? WHERE id = ?`,
		trigger.CheckAt.UnixMilli(), asJSON{trigger}, trigger.ID)
}

// DeleteTrigger implements store.Triggers.
func (s *Store) DeleteTrigger(ctx context.Context, id string) error {
	return s.exec(ctx, `DELETE FROM triggers WHERE id = ?`, id)
}
