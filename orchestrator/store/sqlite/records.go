package sqlite

import (
	"context"
	"database/sql"
	"time"

	"github.com/fixpoint-agent/fixpoint/orchestrator/store"
	"github.com/fixpoint-agent/fixpoint/pkg/incident"
)

const (
	latestQuery  = `SELECT record FROM incidents WHERE key = ? ORDER BY ordinal DESC LIMIT 1`
	listQuery    = `SELECT record FROM incidents WHERE id < ?1 ORDER BY id DESC LIMIT ?2`
	statusQuery  = `SELECT record FROM incidents WHERE id < ?1 AND status = ?3 ORDER BY id DESC LIMIT ?2`
	waitingQuery = `SELECT id FROM incidents WHERE status = ? AND deadline IS NULL ORDER BY id`

	afterEveryID = "~"
)

var taskQueries = map[store.TaskKind]string{
	store.TaskTrigger:   `SELECT id, check_at FROM triggers ORDER BY check_at LIMIT ?`,
	store.TaskReconcile: `SELECT id, deadline FROM incidents WHERE deadline IS NOT NULL ORDER BY deadline LIMIT ?`,
	store.TaskComment:   `SELECT id, comment_at FROM incidents WHERE comment_at IS NOT NULL ORDER BY comment_at LIMIT ?`,
}

// columns returns a record's row, in the schema's order.
func columns(r store.Record) []any {
	return []any{
		r.Incident.ID, r.Version, r.Incident.Key, r.Ordinal, r.ActiveKey(), r.Incident.Status,
		nullableMillis(r.Deadline), nullableMillis(r.Comment.DueAt), asJSON{r},
	}
}

// nullableMillis keeps the zero time out of the partial indexes.
func nullableMillis(t time.Time) sql.NullInt64 {
	return sql.NullInt64{Int64: t.UnixMilli(), Valid: !t.IsZero()}
}

// Insert implements store.Records.
func (s *Store) Insert(ctx context.Context, record store.Record) error {
	return s.exec(ctx, `INSERT INTO incidents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`, columns(record)...)
}

// Get implements store.Records.
func (s *Store) Get(ctx context.Context, id string) (store.Record, error) {
	return one[store.Record](ctx, s.reader, `SELECT record FROM incidents WHERE id = ?`, id)
}

// Swap implements store.Records.
func (s *Store) Swap(ctx context.Context, record store.Record, checkpoint store.CheckpointChange) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		result, err := tx.ExecContext(ctx, `
			UPDATE incidents
			SET (version, key, ordinal, active_key, status, deadline, comment_at, record) = (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
			WHERE id = ?1 AND version = ?2 - 1`, columns(record)...)
		if err != nil {
			return err
		}
		swapped, err := result.RowsAffected()
		switch {
		case err != nil:
		case swapped == 0:
			err = store.ErrStale
		case checkpoint.Replace && len(checkpoint.Data) == 0:
			_, err = tx.ExecContext(ctx, `DELETE FROM checkpoints WHERE incident = ?`, record.Incident.ID)
		case checkpoint.Replace:
			_, err = tx.ExecContext(ctx, `REPLACE INTO checkpoints VALUES (?, ?)`, record.Incident.ID, checkpoint.Data)
		}
		return err
	})
}

// Latest implements store.Index.
func (s *Store) Latest(ctx context.Context, key string) (store.Record, error) {
	return one[store.Record](ctx, s.reader, latestQuery, key)
}

// List implements store.Index.
func (s *Store) List(ctx context.Context, query store.Query) ([]incident.Incident, error) {
	if query.Before == "" {
		query.Before = afterEveryID
	}
	text, args := listQuery, []any{query.Before, query.Limit}
	if query.Status != "" {
		text, args = statusQuery, append(args, query.Status)
	}
	return many(ctx, s.reader, func(rows *sql.Rows, found *incident.Incident) error {
		var record store.Record
		err := rows.Scan(asJSON{&record})
		*found = record.Incident
		return err
	}, text, args...)
}

// Waiting implements store.Index.
func (s *Store) Waiting(ctx context.Context) ([]string, error) {
	return many(ctx, s.reader, func(rows *sql.Rows, id *string) error { return rows.Scan(id) }, waitingQuery, incident.Queued)
}

// Tasks implements store.Index.
func (s *Store) Tasks(ctx context.Context, kind store.TaskKind, limit int) ([]store.Task, error) {
	return many(ctx, s.reader, func(rows *sql.Rows, task *store.Task) error {
		var millis int64
		err := rows.Scan(&task.ID, &millis)
		task.At = time.UnixMilli(millis).UTC()
		return err
	}, taskQueries[kind], limit)
}
