// Package cache keeps what was worked out from git objects, for any number of processes.
//
// A cache can only save time: a value that cannot be read is a miss, and a damaged file is started anew.
package cache

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"hash/crc32"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// Cache is a SQLite file of values by key. The oldest values go when it outgrows its limit.
type Cache struct {
	Dir      string
	MaxBytes int64
}

const schema = `CREATE TABLE IF NOT EXISTS entries (key TEXT NOT NULL UNIQUE, sum INTEGER NOT NULL, value BLOB NOT NULL)`

// Get returns the values that it has of those asked for.
func (c Cache) Get(ctx context.Context, keys []string) map[string]string {
	values := make(map[string]string, len(keys))
	// Put reports a cache that does not work.
	_ = c.use(ctx, func(db *sql.DB) error {
		list, err := json.Marshal(slices.Sorted(slices.Values(keys)))
		if err != nil {
			return err
		}
		// The index is read in key order and then the table in row order, so that no page is read twice.
		rows, err := db.QueryContext(ctx, `SELECT key, sum, CAST(value AS TEXT) FROM entries WHERE rowid IN (
			SELECT e.rowid FROM json_each(?) AS wanted JOIN entries AS e ON e.key = wanted.value)`, string(list))
		if err != nil {
			return err
		}
		defer func() { _ = rows.Close() }()
		var data []byte // reused, so that each value takes up memory once
		for rows.Next() {
			var key, value string
			var sum int64
			if err := rows.Scan(&key, &sum, &value); err != nil {
				return err
			}
			if data = append(data[:0], value...); sum == checksum(key, data) {
				values[key] = value
			}
		}
		return rows.Err()
	})
	return values
}

// Put stores values.
func (c Cache) Put(ctx context.Context, values map[string]string) error {
	if len(values) == 0 {
		return nil
	}
	return c.use(ctx, func(db *sql.DB) error {
		tx, err := db.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }()
		insert, err := tx.PrepareContext(ctx, `INSERT OR REPLACE INTO entries VALUES (?, ?, ?)`)
		if err != nil {
			return err
		}
		for _, key := range slices.Sorted(maps.Keys(values)) {
			data := []byte(values[key])
			if _, err := insert.Exec(key, checksum(key, data), data); err != nil {
				return err
			}
		}
		if err := c.evict(ctx, tx); err != nil {
			return err
		}
		return tx.Commit()
	})
}

// evict drops the oldest quarter of the values until the rest fit. SQLite reuses the space.
func (c Cache) evict(ctx context.Context, tx *sql.Tx) error {
	for {
		result, err := tx.ExecContext(ctx, `DELETE FROM entries WHERE rowid <= (
			SELECT (3 * (SELECT min(rowid) FROM entries) + (SELECT max(rowid) FROM entries)) / 4
			FROM pragma_page_count, pragma_freelist_count, pragma_page_size
			WHERE (page_count - freelist_count) * page_size > ?)`, c.MaxBytes)
		if err != nil {
			return err
		}
		if dropped, err := result.RowsAffected(); err != nil || dropped == 0 {
			return err
		}
	}
}

// use runs work on the file, and once more on a new file if this one proves to be damaged.
func (c Cache) use(ctx context.Context, work func(*sql.DB) error) error {
	file, err := filepath.Abs(filepath.Join(c.Dir, "codegraph.db"))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return err
	}
	if err := attempt(ctx, file, work); !damaged(err) {
		return err
	}
	_ = os.Remove(file) // another process may have been first
	return attempt(ctx, file, work)
}

func attempt(ctx context.Context, file string, work func(*sql.DB) error) error {
	options := "_txlock=immediate&_pragma=busy_timeout(20000)&_pragma=synchronous(off)&_pragma=page_size(16384)"
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: file, RawQuery: options}).String())
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	if _, err := db.ExecContext(ctx, schema); err != nil {
		return err
	}
	return work(db)
}

func damaged(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return false
	}
	// The plain error code means tables of another shape.
	code := failure.Code() & 0xff
	return code == codes.SQLITE_CORRUPT || code == codes.SQLITE_NOTADB || code == codes.SQLITE_ERROR
}

func checksum(key string, value []byte) int64 {
	return int64(crc32.Update(crc32.ChecksumIEEE([]byte(key)), crc32.IEEETable, value))
}
